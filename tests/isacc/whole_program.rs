//! What goes into a whole program, and what stays visible of it.

use isacc::{Diagnostics, Input, Language, Level, Options, Toolchain};
use isacc_ir::interpreter::{Interpreter, Limits, Stop};
use isacc_ir::{Definition, Linkage, Module};

fn module_for(target: &str, board: &str, files: &[(&str, &str)]) -> Module {
    let sources = isacc::sources(|path: &std::path::Path| std::fs::read(path));
    let (mut options, mut diagnostics) = (Options::default(), Diagnostics::default());
    (options.level, options.verify, options.board) = (Level::None, true, board.into());
    let input =
        |&(name, text): &(&str, &str)| Input::Source(sources.add(name, text), Language::of(name.as_ref()).unwrap());
    let inputs: Vec<Input> = files.iter().map(input).collect();
    let toolchain = Toolchain::new(&sources, target, &mut diagnostics);
    let module = toolchain.and_then(|toolchain| toolchain.build_ir(&inputs, &options, &mut diagnostics));
    module.unwrap_or_else(|| panic!("{}", diagnostics.render(&sources, false)))
}

/// The linkage of a symbol, if the module defines it.
fn linkage(module: &Module, name: &str) -> Option<Linkage> {
    let symbol = &module.symbols[module.find(name)?];
    (!matches!(symbol.definition, Definition::Declared)).then_some(symbol.linkage)
}

#[test]
fn only_what_assembly_names_stays_external() {
    let c = "#include <stdlib.h>
        int called(void) { return 1; } int replaced(void) { return 2; } int named_inline(void) { return 3; }
        void *dead(void) { return malloc(1); }
        int main(void) { __asm__(\"call named_inline\"); return abs(rand()); }";
    let assembly = ".globl rand\nrand: call called\ncall strlen\n.weak replaced\nreplaced: ret\n";
    let module = module_for("riscv32", "sim", &[("a.c", c), ("b.s", assembly)]);
    for name in ["called", "replaced", "named_inline", "strlen"] {
        assert_eq!(linkage(&module, name), Some(Linkage::External), "{name}");
    }
    assert_ne!(linkage(&module, "main"), Some(Linkage::External));
    assert_eq!(["dead", "malloc", "rand"].map(|name| linkage(&module, name)), [None; 3]);
}

#[test]
fn printf_is_as_small_as_the_formats_allow() {
    for (call, chosen) in [
        ("printf(\"%5d %s\", 1, \"l\")", "__printf_int"),
        ("printf(\"%-3lld\", 1LL)", "__printf_long"),
        ("printf(format, 1)", "__printf_long"),
        ("printf(\"%f\", 1.0)", "printf"),
        ("pointer = printf", "printf"),
    ] {
        let text =
            format!("#include <stdio.h>\nchar *volatile format; void *volatile pointer; int main(void) {{ {call}; }}");
        let module = module_for("riscv32", "sim", &[("a.c", &text)]);
        let present =
            ["__printf_int", "__printf_long", "printf"].into_iter().filter(|name| linkage(&module, name).is_some());
        assert_eq!(Vec::from_iter(present), [chosen], "{call}");
    }
}

#[test]
fn data_is_stored_by_code_where_no_image_can_fill_it() {
    let text = "char text[] = \"abcdefg\"; char *volatile last = text + 6; int main(void) { return *last + text[1]; }";
    let module = module_for(
        crate::repository().join("examples/cpus/digital.cpu").to_str().unwrap(),
        "circuit",
        &[("a.c", text)],
    );
    let mut interpreter = Interpreter::new(&module, (), Limits::new(&module.layout)).unwrap();
    let outcomes: [Result<Vec<u128>, Stop>; 3] =
        ["main", "__store_data", "main"].map(|name| interpreter.call(name, &[]));
    assert_eq!(outcomes, [Err(Stop::BadAddress(0)), Ok(vec![]), Ok(vec![u128::from(b'g' + b'b')])]);
}

#[test]
fn builds_from_a_pool_of_the_callers_do_not_nest() {
    let (sources, busy) = (isacc::sources(|path: &std::path::Path| std::fs::read(path)), std::sync::Mutex::new(()));
    let toolchain = Toolchain::new(&sources, "riscv32", &mut Diagnostics::default()).unwrap();
    let inputs = [Input::Source(sources.add("a.c", "int main(void) {}"), Language::C)];
    let build = || {
        let _alone = busy.try_lock().expect("one thread runs one build at a time");
        assert!(toolchain.build(&inputs, &Options::default(), &mut Diagnostics::default()).is_some());
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.scope(|scope| (0..3).for_each(|_| scope.spawn(|_| build())));
}
