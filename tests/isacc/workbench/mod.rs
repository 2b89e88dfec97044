//! The designer's workbench: `testgen`, `compare`, `advise` and `doc`, and the help that the binary makes.

mod advise;
mod compare;
mod doc;
mod testgen;
mod verilog;

use crate::{Folder, files_in, read};

/// The paths of the descriptions that are not built in.
fn outside_descriptions() -> Vec<String> {
    let paths = ["examples/cpus", "tests/cpus"].into_iter().flat_map(|folder| files_in(folder, "cpu"));
    paths.map(|path| path.to_str().unwrap().to_owned()).collect()
}

/// A text with one change, which must have exactly one place.
fn changed(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "`{old}`");
    text.replace(old, new)
}

#[test]
fn completions_and_the_man_page_cover_every_command() {
    let folder = Folder::with(&[]);
    let help = folder.succeed("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands =
        Vec::from_iter(listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help"));
    assert!(commands.contains(&"testgen"));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = folder.succeed(&format!("completions {shell}"));
        assert!(commands.iter().all(|name| script.contains(name)) && script.contains("misaligned"), "{shell}");
    }
    let page = folder.succeed("man");
    assert!(
        commands.iter().all(|name| page.contains(&format!(".SS \"isacc {name}\""))) && page.contains(r"\-\-max\-steps")
    );
    folder.fail("completions dos", 2, "possible values");
}

#[test]
fn the_grammar_knows_every_item_that_a_description_uses() {
    let grammar = read("editors/vscode/cpu.tmLanguage.json");
    let known = Vec::from_iter(grammar.split(['|', '(', ')']));
    let built_in = isacc::built_in_targets().map(|name| format!("targets/{name}.cpu"));
    for path in built_in.chain(outside_descriptions()) {
        for line in read(&path).lines().filter(|line| line.starts_with(|first: char| first.is_ascii_lowercase())) {
            assert!(known.contains(&line.split(' ').next().unwrap()), "{path}: {line}");
        }
    }
}
