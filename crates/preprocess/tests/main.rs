//! Each file in `cases` is preprocessed, and its text and diagnostics are compared with the
//! `.expected` file beside it. `UPDATE_EXPECTED=1` rewrites those.

use std::fs;
use std::path::{Path, PathBuf};

use isacc_preprocess::{Names, Options, Output, Style, preprocess, print};
use isacc_source::{Diagnostics, Sources};

fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")
}

fn run(name: &str, text: &str) -> (String, Output) {
    let sources = Sources::new(|path: &Path| fs::read(cases().join(path)));
    let options = Options {
        prelude: "#define FROM_PRELUDE 1\n".into(),
        user_folders: vec!["include/first".into()],
        system_folders: vec!["include/second".into()],
        assembly: name.ends_with(".S"),
        trigraphs: name.starts_with("trigraphs"),
        list_macros: true,
        has_attribute: |name| name == "packed",
        ..Options::default()
    };
    let (mut names, mut diagnostics) = (Names::default(), Diagnostics::default());
    let output = preprocess(&sources, &sources.add(name, text), &options, &mut names, &mut diagnostics);
    let style = Style { line_markers: name.starts_with("markers"), assembly: options.assembly };
    let text = if diagnostics.has_errors() { String::new() } else { print(&output, &sources, &names, style) };
    (text + &diagnostics.render(&sources, false), output)
}

#[test]
fn files_give_their_expected_text() {
    for path in fs::read_dir(cases()).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension != "expected") {
            let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
            let actual = run(name, &text).0;
            if std::env::var_os("UPDATE_EXPECTED").is_some() {
                fs::write(path.with_extension("expected"), &actual).unwrap();
            }
            assert_eq!(actual, fs::read_to_string(path.with_extension("expected")).unwrap(), "{name}");
            let from_windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
            assert_eq!(run(name, &from_windows).0, actual, "{name} as saved on Windows");
        }
    }
}

#[test]
fn dependencies_and_macros_are_listed() {
    let output = run("a.c", "#include <next.h>\n#include <next.h>\n#define F(a, b...) a ## b\n").1;
    let dependencies: Vec<_> = output.dependencies.iter().map(|file| (file.path.as_path(), file.system)).collect();
    assert_eq!(dependencies, [(Path::new("include/first/next.h"), false), (Path::new("include/second/next.h"), true)]);
    assert_eq!(output.macros, ["#define F(a,b...) a ## b", "#define FROM_PRELUDE 1"]);
}

#[test]
fn runaway_input_meets_a_limit() {
    let doubling: String = (1..40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let nested = |name: &str, depth: usize| format!("{}x{}", format!("{name}(").repeat(depth), ")".repeat(depth));
    for (text, limit) in [
        (format!("#define M0\n{doubling}M39"), "expand to more than"),
        (format!("#define F(x) x\n{}", nested("F", 600)), "arguments nest deeper"),
        (format!("#define P(x) x##x\n#define F(x) P(x)\n{}", nested("F", 60)), "expand to more than"),
        (format!("#if {}\n#endif", nested("-", 600)), "condition nests deeper"),
        ("#include <itself.h>".into(), "includes nest deeper"),
        ("#bad\n".repeat(1000), "stopped after"),
    ] {
        assert!(run("a.c", &text).0.contains(limit), "{limit}");
    }
}

#[test]
fn shuffled_fragments_never_panic() {
    let fragments: Vec<&str> = "\n#define A|\n#define F(a,...)|\n#if|\n#else|\n#endif|\n#line|\n#include|\n#|A|F|a|\
        (|)|,|#|##|__VA_ARGS__|__VA_OPT__(|defined|_Pragma|__LINE__|__has_include|\"|'|\\|\n|/*|*/|é|1|-|/|<|>|??/| "
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..30)).map(|_| fragments[random.usize(..fragments.len())]).collect();
        let output = run(["a.c", "a.S", "trigraphs.c", "markers.c"][random.usize(..4)], &text).1;
        assert_eq!(output.tokens.last().unwrap().kind, isacc_preprocess::TokenKind::End);
    }
}
