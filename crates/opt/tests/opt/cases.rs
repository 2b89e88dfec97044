//! File tests. A case is C, or IR if it starts with `;`, followed by sections that each hold the
//! expected IR under a line such as `=== Speed on risc`. `UPDATE_EXPECTED=1` rewrites them.

use isacc_ir::{Definition, Module};

use crate::files_in;
use crate::support::{LEVELS, compile, machines, optimized, sources};

fn definitions(module: &Module) -> String {
    let defined = module.symbols.iter().filter(|(_, symbol)| !matches!(symbol.definition, Definition::Declared));
    defined.map(|(id, _)| module.symbol_text(id) + "\n").collect()
}

#[test]
fn cases_give_their_expected_output() {
    for (path, text) in files_in("tests/opt/cases", "case") {
        let mut sections = text.split("\n=== ");
        let input = sections.next().unwrap();
        let mut found = String::from(input);
        for heading in sections.map(|section| section.lines().next().unwrap()) {
            let (level, machine) = heading.split_once(" on ").unwrap();
            let level = LEVELS.into_iter().find(|known| format!("{known:?}") == level).unwrap();
            let machine = machines().into_iter().find(|known| known.name == machine).unwrap();
            let mut module = match input.starts_with(';') {
                true => isacc_ir::parse(&sources().add(&path, input)).unwrap(),
                false => compile(&path, input, &machine.layout),
            };
            isacc_opt::simplify_library_calls(&mut module);
            found += &format!("\n=== {heading}\n{}", definitions(&optimized(&module, level, &machine.costs)));
        }
        assert!(found.len() > input.len(), "{} expects nothing", path.display());
        if std::env::var_os("UPDATE_EXPECTED").is_some() {
            std::fs::write(&path, found).unwrap();
        } else {
            assert!(found == text, "{} now gives:\n{found}", path.display());
        }
    }
}
