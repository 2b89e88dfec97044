//! File tests of the C front end.
//!
//! - `run/`: each program must return 0 in the IR interpreter, under every layout.
//! - `diagnostics/`: a line that ends in `// error: TEXT` or `// warning: TEXT` must get that
//!   diagnostic under `-Wall -Wextra`, and no other line may get any.
//! - `lowered/`: the IR must hold each `// has: TEXT`, and no `// lacks: TEXT`.
//!
//! A file whose name starts with `c23` is read in that edition.

mod limits;

use std::path::{Path, PathBuf};

use isacc_bits::Endian;
use isacc_ir::interpreter::{Interpreter, Limits};
use isacc_ir::{DataLayout, Module};
use isacc_lang_c::{Options, STACK_SIZE, Standard, compile};
use isacc_source::{Diagnostics, Severity, Sources};

const ILP32: DataLayout = DataLayout::ILP32;
const SIXTEEN: DataLayout = DataLayout {
    word: 16,
    int: 16,
    pointer: 16,
    code_pointer: 16,
    wchar: 16,
    largest_alignment: 2,
    va_list_size: 2,
    ..ILP32
};
const LAYOUTS: [(&str, DataLayout); 7] = [
    ("ilp32", ILP32),
    ("big-endian", DataLayout { endian: Endian::Big, char_is_signed: false, largest_alignment: 4, ..ILP32 }),
    ("lp64", DataLayout { word: 64, long: 64, pointer: 64, code_pointer: 64, va_list_size: 24, ..ILP32 }),
    ("8-bit", DataLayout { word: 8, double: 32, code_pointer: 8, largest_alignment: 1, ..SIXTEEN }),
    ("16-bit units", DataLayout { unit: 16, largest_alignment: 1, va_list_size: 1, ..SIXTEEN }),
    (
        "32-bit units",
        DataLayout { unit: 32, short: 32, endian: Endian::Big, largest_alignment: 1, va_list_size: 1, ..ILP32 },
    ),
    (
        "24-bit units",
        DataLayout {
            unit: 24,
            word: 24,
            short: 24,
            int: 24,
            long: 48,
            long_long: 72,
            pointer: 24,
            code_pointer: 24,
            wchar: 24,
            largest_alignment: 1,
            va_list_size: 1,
            ..ILP32
        },
    ),
];

struct Outcome {
    sources: Sources,
    diagnostics: Diagnostics,
    module: Option<Module>,
}

impl Outcome {
    fn new(path: &Path, text: &str, options: &Options) -> Outcome {
        let (sources, mut diagnostics) = (Sources::new(|path: &Path| std::fs::read(path)), Diagnostics::default());
        let file = sources.add(path, text);
        let is_c23 = path.file_name().unwrap().to_string_lossy().starts_with("c23");
        let standard = if is_c23 { Standard::named("c23").unwrap() } else { options.standard };
        let options = &Options { standard, ..options.clone() };
        let module = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
            thread.spawn_scoped(scope, || compile(&sources, &file, options, &mut diagnostics)).unwrap().join().unwrap()
        });
        if let Some(Err(fault)) = module.as_ref().map(isacc_ir::verify) {
            panic!("{}", fault.render(&sources, false));
        }
        Outcome { sources, diagnostics, module }
    }

    fn messages(&self) -> String {
        self.diagnostics.render(&self.sources, false)
    }

    fn module(&self) -> &Module {
        self.module.as_ref().unwrap_or_else(|| panic!("{}", self.messages()))
    }

    /// What `main` returns.
    fn run(&self) -> Result<u128, String> {
        let module = self.module.as_ref().ok_or_else(|| self.messages())?;
        let results =
            Interpreter::new(module, (), Limits::new(&module.layout)).and_then(|mut program| program.call("main", &[]));
        results.map(|results| results[0]).map_err(|stop| stop.to_string())
    }
}

fn files(folder: &str) -> Vec<(PathBuf, String)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c").join(folder)).unwrap();
    let paths =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|ending| ending == "c"));
    let files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty());
    files
}

fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn programs_run_under_every_layout() {
    let mut failures = Vec::new();
    for (path, text) in files("run") {
        for (name, layout) in LAYOUTS {
            match Outcome::new(&path, &text, &Options::new(layout)).run() {
                Ok(0) => {}
                Ok(line) => failures.push(format!("{}:{line}: fails under {name}", path.display())),
                Err(reason) => failures.push(format!("{} under {name}: {reason}", path.display())),
            }
        }
    }
    assert_none(&failures);
}

#[test]
fn diagnostics_are_as_marked() {
    let mut options = Options::new(ILP32);
    assert!(options.warnings.apply("-Wall") && options.warnings.apply("-Wextra"));
    let mut failures = Vec::new();
    for (path, text) in files("diagnostics") {
        let outcome = Outcome::new(&path, &text, &options);
        assert_eq!(outcome.module.is_none(), outcome.diagnostics.has_errors());
        let marks = |(number, line): (u32, &'_ str)| {
            let kinds = [("// error: ", Severity::Error), ("// warning: ", Severity::Warning)];
            kinds.into_iter().find_map(|(mark, severity)| Some((number, severity, line.split_once(mark)?.1.to_owned())))
        };
        let mut wanted: Vec<_> = (1..).zip(text.lines()).filter_map(marks).collect();
        for found in &outcome.diagnostics.0 {
            let line = outcome.sources.file(found.span.file).map_or(0, |file| file.line_number(found.span.start));
            match wanted.iter().position(|(at, severity, text)| {
                (*at, *severity) == (line, found.severity) && found.message.contains(text)
            }) {
                Some(index) => drop(wanted.remove(index)),
                None => failures.push(format!("unexpected: {}", found.render(&outcome.sources, false))),
            }
        }
        failures.extend(wanted.iter().map(|(line, _, text)| format!("{}:{line}: missing: {text}", path.display())));
    }
    assert_none(&failures);
}

#[test]
fn lowering_gives_the_marked_ir() {
    let mut failures = Vec::new();
    for (path, text) in files("lowered") {
        let ir = Outcome::new(&path, &text, &Options::new(ILP32)).module().to_string();
        for (mark, is_wanted) in [("// has: ", true), ("// lacks: ", false)] {
            let wrong = text
                .lines()
                .filter(|line| line.split_once(mark).is_some_and(|(_, part)| ir.contains(part) != is_wanted));
            failures.extend(wrong.map(|line| format!("{}: {line}", path.display())));
        }
        if !failures.is_empty() {
            failures.push(ir);
        }
        assert_none(&failures);
    }
}

#[test]
fn size_t_may_be_narrower_than_int() {
    let layout = DataLayout { word: 8, pointer: 8, largest_alignment: 1, va_list_size: 1, ..SIXTEEN };
    let text = "int a[4] = {1, 2, 3, 4};
        _Static_assert(_Generic(sizeof a, unsigned char: 1) && sizeof(int (*)(void)) == 2, \"\");
        int main(void) { int *p = a + 3, back = -2; return p[back] * 10 + (a - p); }";
    assert_eq!(Outcome::new(Path::new("narrow.c"), text, &Options::new(layout)).run(), Ok(17));
}

#[test]
fn a_void_main_gives_the_status_zero() {
    for text in ["void main(void) {}", "void main(void) { return; }"] {
        assert_eq!(Outcome::new(Path::new("void.c"), text, &Options::new(ILP32)).run(), Ok(0));
    }
}
