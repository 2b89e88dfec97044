//! The library as a program outside would use it: by the names of `isacc` alone, and only as its first page promises.
//! A change that needs an edit here breaks such programs.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use isacc::emu::{
    BadAccess, Buffers, Counts, Fault, Host, Key, KeyEvent, Keys, Machine, MemoryId, Stop, Stream, Typing,
};
use isacc::{
    Archive, AssembleOptions, Board, Cache, CompileOptions, Cpu, Debugging, Diagnostic, Diagnostics, Endian, File,
    FileId, Header, Input, Language, Level, LinkOptions, Linked, Loader, Module, Note, Object, Options, Position,
    Preprocessing, Program, Script, Severity, Sources, Span, Standard, Toolchain, Warnings, elf, hare,
};

const LIMIT: Counts = Counts { instructions: 1_000_000, cycles: u64::MAX };

struct Memory;

impl Loader for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(match path.to_str() {
            Some("main.c") => "#include <part.h>\nint main(void) { return part() + EXTRA; }",
            Some("headers/part.h") => "int part(void);",
            Some("part.s") => ".globl part\npart: li a0, VALUE\nret",
            Some("main.ha") => "use os;\nexport fn main() void = os::exit(STATUS);",
            Some("layout.ld") => "SECTIONS { .text 0x100 : { *(.init*) *(.text*) } }",
            _ => return Err(io::ErrorKind::NotFound.into()),
        }
        .into())
    }
}

/// Has only the defaults.
struct Silent;

impl Host for Silent {}

/// Has no error stream.
#[derive(Default)]
struct Typist {
    output: Vec<u8>,
    key: Option<Key>,
}

impl Host for Typist {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Output => self.output.extend(bytes),
            Stream::Error => return Err(io::ErrorKind::BrokenPipe.into()),
        }
        Ok(())
    }

    fn key(&mut self, _: Duration) -> Typing {
        self.key.take().map_or(Typing::Finished, |key| Typing::Event(KeyEvent { key, is_press: true }))
    }
}

/// Runs steps that must succeed in silence.
fn with(target: &str, steps: impl FnOnce(&Sources, &Toolchain, &mut Diagnostics) -> Option<()>) {
    let (sources, mut diagnostics) = (isacc::sources(Memory), Diagnostics::default());
    let toolchain = Toolchain::new(&sources, target, &mut diagnostics).unwrap().with_cache(Cache::usual());
    let outcome = steps(&sources, &toolchain, &mut diagnostics);
    assert_eq!((outcome, diagnostics.render(&sources, false).as_str()), (Some(()), ""));
}

fn loaded<'a>(toolchain: &'a Toolchain, program: &Program) -> Machine<'a> {
    let mut machine = toolchain.machine("sim", &mut Diagnostics::default()).unwrap();
    machine.load(program).unwrap();
    machine
}

fn options() -> Options {
    let (mut options, mut compile, mut assemble) =
        (Options::default(), CompileOptions::default(), AssembleOptions::default());
    compile.user_folders.push("headers".into());
    compile.define("EXTRA=2");
    (compile.standard, compile.warnings) = (Standard::named("c11").unwrap(), Warnings::default());
    assert!(compile.warnings.apply("-Wall") && compile.standard.year == 2011 && !compile.standard.gnu);
    assemble.definitions.push(("VALUE".into(), 5));
    (options.level, options.compile, options.assemble) = (Level::Size, compile, assemble);
    options
}

#[test]
fn every_option_keeps_its_name_and_default() {
    let Options { level, board, verify, heap_statistics, compile, hare, assemble, link, .. } = Options::default();
    let CompileOptions { quote_folders, user_folders, system_folders, last_folders, prelude, folder, .. } = &compile;
    let CompileOptions { no_standard_headers, warn_undefined, trigraphs, freestanding, no_builtins, .. } = compile;
    let CompileOptions { no_common, gnu_inline, short_enums, function_sections, data_sections, .. } = compile;
    let hare::Options { path, tags, defines, tests, .. } = &hare;
    let AssembleOptions { include_paths, definitions, dialect, .. } = &assemble;
    let LinkOptions { script, entry, required, wrapped, drops_unused, .. } = &link;
    let LinkOptions { makes_map, compiles_separately, no_start_up, no_library, .. } = link;

    let reading = [no_standard_headers, warn_undefined, trigraphs, freestanding, no_builtins, no_common, gnu_inline];
    let making = [verify, heap_statistics, short_enums, function_sections, data_sections, *tests];
    let linking = [makes_map, compiles_separately, no_start_up, no_library];
    assert!(![&reading[..], &making, &linking].concat().contains(&true));
    let folders = [quote_folders, user_folders, system_folders, last_folders, path, include_paths];
    assert!(
        folders.into_iter().all(Vec::is_empty) && [tags, defines, required, wrapped].into_iter().all(Vec::is_empty)
    );
    assert!(board.is_empty() && prelude.is_empty() && *folder == PathBuf::new() && definitions.is_empty());
    assert!(script.is_none() && entry.is_none() && dialect.is_none() && drops_unused.is_none());
    assert_eq!((compile.debugging, compile.char_is_signed, compile.now), (Debugging::Off, None, 0));
    assert_eq!([Level::None, Level::Basic, Level::Speed, Level::Size].iter().position(|&each| each == level), Some(2));
}

#[test]
fn descriptions_are_found_checked_and_extended() {
    assert!(isacc::built_in_targets().any(|name| name == "riscv32"));
    assert!(isacc::is_built_in(&isacc::built_in_description("riscv32").unwrap()));
    let worker = std::thread::Builder::new().stack_size(isacc::STACK_SIZE);
    assert!(worker.spawn(|| Cache::new("cache").is_some()).unwrap().join().unwrap());
    with("riscv32", |_, toolchain, diagnostics| {
        let cpu: &Cpu = toolchain.cpu();
        assert_eq!((cpu.name.as_str(), cpu.endian), ("riscv32", Endian::Little));
        let extended = toolchain.extended("board own { ram 0 size 4K }", diagnostics)?;
        let _: &Board = extended.board("own", diagnostics)?;
        assert!(!toolchain.check(diagnostics).is_empty() && !toolchain.times().is_empty());
        Some(())
    });
}

#[test]
fn a_file_goes_through_each_stage() {
    with("riscv32", |sources, toolchain, diagnostics| {
        let (file, options): (Arc<File>, _) = (sources.load(Path::new("main.c")).ok()?, options());
        assert!(Language::of(&file.path) == Some(Language::C) && Language::AssemblyWithMacros.is_assembly());
        for (form, text) in
            [(Preprocessing::Marked, "part.h"), (Preprocessing::Plain, "+ 2"), (Preprocessing::Macros, "EXTRA 2")]
        {
            assert!(toolchain.preprocess(&file, Language::C, form, &options, diagnostics)?.contains(text));
        }
        assert!(
            matches!(&toolchain.headers(&file)[..], [Header { path, system: false, .. }] if path.ends_with("part.h"))
        );
        let _: Module = toolchain.compile_to_ir(&file, Language::C, &options, diagnostics)?;
        assert!(toolchain.compile_to_assembly(&file, Language::C, &options, diagnostics)?.contains("main:"));
        assert!(!toolchain.print_closures(&sources.add("a.scm", "(exit 7)"), diagnostics)?.is_empty());

        let inputs = [Input::Source(file, Language::C), toolchain.read(Path::new("part.s"), None, diagnostics)?];
        let _: Module = toolchain.build_ir(&inputs, &options, diagnostics)?;
        assert!(toolchain.build_assembly(&inputs, &options, diagnostics)?.contains("part"));
        Some(())
    });
}

#[test]
fn objects_and_programs_are_linked_and_stored() {
    with("riscv32", |sources, toolchain, diagnostics| {
        let (cpu, mut options) = (toolchain.cpu(), options());
        let [main, part] = ["main.c", "part.s"].map(|name| sources.load(Path::new(name)).unwrap());
        options.compile.debugging = Debugging::Full;
        let main: Object = toolchain.compile(&main, Language::C, &options, diagnostics)?;
        options.compile.debugging = Debugging::Lines;
        let parts = [Input::Object(main), Input::Object(toolchain.assemble(&[part], &options, diagnostics)?)];
        let stored = elf::write_object(cpu, &toolchain.link_partially(&parts, &options, diagnostics)?).ok()?;
        let empty = || Archive::read("empty.a", b"!<arch>\n").unwrap();
        assert!(Archive::is_archive(&empty().write().ok()?));
        let object = elf::read_object(cpu, "both.o", &stored).ok()?;
        let inputs = [Input::Object(object), Input::Archive(empty()), Input::WholeArchive(empty())];

        options.link.makes_map = true;
        let Linked { program, map, .. } = toolchain.build(&inputs, &options, diagnostics)?;
        assert!(map?.contains("part"));
        for bytes in
            [elf::write_program(cpu, &program).ok()?, toolchain.build_executable(&inputs, &options, diagnostics)?]
        {
            let program = elf::read_program(cpu, "program", &bytes).ok()?;
            assert_eq!(loaded(toolchain, &program).run(&mut Silent, LIMIT), Stop::Exit(7));
        }
        Some(())
    });
}

#[test]
fn hare_is_read_through_a_lister() {
    with("riscv32", |_, toolchain, diagnostics| {
        let lister: hare::Lister = &|_| Err(io::ErrorKind::NotFound.into());
        let mut options = Options::default();
        options.hare.defines.push("STATUS:int=7".into());
        let input = toolchain.read_hare(&["main.ha".into()], false, lister, &options, diagnostics)?;
        let Input::Hare(modules) = input else { return None };
        let built = toolchain.build(&[Input::Hare(Box::<hare::Modules>::new(*modules))], &options, diagnostics)?;
        assert_eq!(loaded(toolchain, &built.program).run(&mut Silent, LIMIT).status(), 7);
        Some(())
    });
}

#[test]
fn a_machine_is_stepped_and_stopped() {
    with("riscv32", |sources, toolchain, diagnostics| {
        let (mut options, mut script) = (Options::default(), Script::default());
        script.load(sources, Path::new("layout.ld")).ok()?;
        script.read(sources, &sources.add("entry.ld", "ENTRY(begin)")).ok()?;
        options.link.script = Some(script);
        let file = sources.add("a.s", ".globl begin\nbegin: li sp, 64\nli a0, -4096\nlw a0, 0(a0)\nebreak");
        let built = toolchain.build(&[Input::Source(file, Language::Assembly)], &options, diagnostics)?;
        let (mut machine, mut host) = (loaded(toolchain, &built.program), Buffers::default());
        assert_eq!((machine.step(&mut host), machine.stack_pointer()), (None, 64));
        machine.set_breakpoints([0x108]);
        assert_eq!((machine.run(&mut host, Counts::UNLIMITED), machine.pc()), (Stop::Limit, 0x108));
        assert_eq!((machine.counts().instructions, machine.symbol(0x100)?.as_str()), (2, "begin"));
        let stop = machine.step(&mut host)?;
        let Stop::Fault(Fault::Memory(access)) = stop else { return None };
        let (kind, _, address): (BadAccess, MemoryId, u64) = access?;
        assert!(kind == BadAccess::Load && address == 0xFFFF_F000 && machine.explain(stop).is_some());
        machine.set_pc(0x10C);
        assert_eq!(machine.run(&mut host, Counts::instructions(9)), Stop::Fault(Fault::Breakpoint));

        let mut machine = toolchain.machine("", diagnostics)?;
        machine.load_rom(&[0x6F, 0, 0, 0]).ok()?;
        machine.set_tracing(true);
        assert_eq!(machine.run(&mut Typist::default(), LIMIT), Stop::OutputFailed);
        Some(())
    });
    let faults = [Fault::Illegal, Fault::SystemCall, Fault::Abort, Fault::Arithmetic, Fault::StackOverflow];
    assert_eq!(faults.map(|fault| Stop::Fault(fault).status()), [132, 132, 134, 136, 139]);
    assert_eq!([Stop::Halt, Stop::Spin].map(Stop::status), [0, 0]);
}

#[test]
fn a_host_gives_input_and_takes_output() {
    with("symphony", |sources, toolchain, diagnostics| {
        let file = sources.add("a.asm", "pload r1, [0]\nin r2\nadd r1, r1, r2\npstore [0], r1\nout r1\nend: jmp end\n");
        let built = toolchain.build(&[Input::Source(file, Language::Assembly)], &Options::default(), diagnostics)?;
        let (mut machine, mut host) = (loaded(toolchain, &built.program), Buffers::default());
        (host.input, host.keys) = (b"2".to_vec().into(), r"\{up}".parse::<Keys>().ok()?);
        (host.arguments, host.folder, host.epoch) = (vec!["a".into()], None, Duration::ZERO);
        machine.load_storage(&[0, 0, 0, 5]).ok()?;
        assert_eq!(machine.run(&mut host, LIMIT), Stop::Spin);
        assert_eq!((&host.output[..], &host.errors[..], machine.storage()?), (&b"7\n"[..], &[][..], &[0, 0, 0, 7][..]));

        let mut typist = Typist { key: Key::typing('\n'), ..Typist::default() };
        loaded(toolchain, &built.program).run(&mut typist, LIMIT);
        assert_eq!(typist.output, b"0\n");
        Some(())
    });
}

#[test]
fn a_diagnostic_has_a_place_and_notes() {
    with("riscv32", |sources, toolchain, _| {
        let (file, mut diagnostics) = (sources.add("a.c", "\nint x = y;"), Diagnostics::default());
        assert!(toolchain.compile(&file, Language::C, &Options::default(), &mut diagnostics).is_none());
        let Diagnostic { severity, span, message, .. } = &diagnostics.0[0];
        let id: FileId = span.file;
        let Position { line, column } = sources.file(id)?.position(span.start);
        assert_eq!((*severity, line, column, span.end - span.start), (Severity::Error, 2, 9, 1));
        assert!(message.contains('y') && diagnostics.has_errors());

        let own = Diagnostic::warning(Span::new(file.id, 1, 4), "own").note("why");
        assert!(own.severity == Severity::Warning && own.render(sources, false).contains(file.line(2)));
        assert!(matches!(&own.notes[..], [Note { span, message, .. }] if *span == Span::NONE && message == "why"));
        diagnostics.push(own);
        assert_eq!(diagnostics.error_count(), 1);
        Some(())
    });
}
