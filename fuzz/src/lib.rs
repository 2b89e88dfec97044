//! One function for each kind of input. Each takes its bytes as far as they will go, so that what a reader lets
//! through is also tried on the stages that trust it.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use isacc_cpu::Cpu;
use isacc_ir::{DataLayout, Level, Module};
use isacc_link::{Format, ImageOptions, Input, Script};
use isacc_object::{Archive, Object, elf};
use isacc_source::{Diagnostics, File, Sources};

const DESCRIPTIONS: [(&str, &str); 5] = [
    ("riscv32", include_str!("../../targets/riscv32.cpu")),
    ("amo", include_str!("../../targets/amo.cpu")),
    ("symphony", include_str!("../../targets/symphony.cpu")),
    ("x86_64", include_str!("../../targets/x86_64.cpu")),
    ("arm", include_str!("../../targets/arm.cpu")),
];

static CPUS: LazyLock<[Cpu; 5]> =
    LazyLock::new(|| DESCRIPTIONS.map(|(_, text)| Trial::new().cpu(text.as_bytes()).unwrap()));

/// What scripts lay out.
static OBJECT: LazyLock<Object> = LazyLock::new(|| {
    let text = ".globl _start\n_start: la a0, value\ncall far\n.section .text.far, \"ax\"\nfar: ret\n\
        .data\nvalue: .word _start, shared\n.section .rodata\n.byte 1\n.bss\n.space 8\n.comm shared, 4";
    Trial::new().assemble(&CPUS[0], "a.s", text.as_bytes()).unwrap()
});

pub struct Trial {
    sources: Sources,
    diagnostics: Diagnostics,
}

/// Tries one input, on a stack as large as the command's.
pub fn run(reader: fn(&mut Trial, &[u8]) -> Option<()>, bytes: &[u8]) {
    let attempt = || {
        let mut trial = Trial::new();
        let outcome = reader(&mut trial, bytes);
        let said = trial.diagnostics.render(&trial.sources, false);
        assert!(outcome.is_some() || trial.diagnostics.has_errors(), "refused without an error: {said}");
    };
    let thread = std::thread::Builder::new().stack_size(isacc_lang_c::STACK_SIZE);
    std::thread::scope(|scope| thread.spawn_scoped(scope, attempt).unwrap().join().unwrap());
}

impl Trial {
    fn new() -> Trial {
        let loader = |path: &Path| match path.extension() {
            Some(ending) if ending == "h" => Ok(include_bytes!("../../crates/lang-c/tests/c/run/check.h").to_vec()),
            _ => Err(ErrorKind::NotFound.into()),
        };
        Trial { sources: Sources::new(loader), diagnostics: Diagnostics::default() }
    }

    fn check<T>(&mut self, outcome: Result<T, isacc_source::Diagnostic>) -> Option<T> {
        outcome.map_err(|error| self.diagnostics.push(error)).ok()
    }

    fn cpu(&mut self, bytes: &[u8]) -> Option<Cpu> {
        let built_in = |name: &str| -> Option<Arc<File>> {
            DESCRIPTIONS.iter().find(|known| known.0 == name).map(|(name, text)| self.sources.add(name, text))
        };
        isacc_cpu::parse(&self.sources, &self.sources.add("a.cpu", bytes), &built_in, &mut self.diagnostics)
    }

    fn assemble(&mut self, cpu: &Cpu, name: &str, bytes: &[u8]) -> Option<Object> {
        let files = [self.sources.add(name, bytes)];
        isacc_asm::assemble(cpu, &self.sources, &files, &Default::default(), &mut self.diagnostics)
    }

    fn link(&mut self, cpu: &Cpu, input: Input, script: Option<&Script>) -> Option<()> {
        let options = isacc_link::Options { script, makes_map: true, ..isacc_link::Options::new(&cpu.boards[0]) };
        let program = match isacc_link::link(cpu, &[input], &options, &mut self.diagnostics) {
            Ok(linked) => linked.program,
            Err(isacc_link::Failure::Reported) => return None,
            Err(isacc_link::Failure::OutOfReach { errors, .. }) => {
                self.diagnostics.append(errors);
                return None;
            }
        };
        self.check(elf::write_program(cpu, &program))?;
        self.check(isacc_link::images(cpu, &program, &ImageOptions::new(Format::IntelHex))).map(drop)
    }
}

fn verify(module: Module) {
    assert_eq!(isacc_ir::verify(&module), Ok(()));
}

pub fn description(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let cpu = trial.cpu(bytes)?;
    trial.diagnostics.append(isacc_cpu::lint(&cpu));
    Some(())
}

pub fn c(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let mut options = isacc_lang_c::Options::new(DataLayout::ILP32);
    assert!(options.warnings.apply("-Wall") && options.warnings.apply("-Wextra"));
    let file = trial.sources.add("a.c", bytes);
    isacc_lang_c::compile(&trial.sources, &file, &options, &mut trial.diagnostics).map(verify)
}

pub fn hare(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let runtime = include_bytes!("../../crates/lang-hare/tests/hare/rt.ha");
    let units = [("rt", &runtime[..]), ("", bytes)].map(|(namespace, text)| isacc_lang_hare::Unit {
        namespace: namespace.into(),
        files: vec![trial.sources.add("a.ha", text)],
        ..Default::default()
    });
    let wanted = ["main".into()].into_iter().collect();
    let options = isacc_lang_hare::Options { layout: DataLayout::ILP32, main: Some("main".into()), wanted };
    isacc_lang_hare::compile(&trial.sources, &units, &options, &mut trial.diagnostics).map(verify)
}

pub fn closures(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let options = isacc_lang_scheme::Options { layout: DataLayout::ILP32, level: Level::Speed, heap_statistics: false };
    isacc_lang_scheme::compile(&trial.sources.add("a.scm", bytes), &options, &mut trial.diagnostics).map(verify)
}

/// The length chooses the CPU, so that any source file is an example. The large CPUs are slow, and get few turns.
/// Symphony reads `.asm` in the game's dialect.
pub fn assembly(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let cpu = &CPUS[[0, 1, 2, 0, 1, 2, 0, 2, 0, 1, 2, 0, 2, 0, 3, 4][bytes.len() % 16]];
    let object = trial.assemble(cpu, "a.asm", bytes)?;
    trial.check(elf::write_object(cpu, &object)).map(drop)
}

pub fn script(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let mut script = Script::default();
    trial.check(script.read(&trial.sources, &trial.sources.add("a.ld", bytes)))?;
    trial.link(&CPUS[0], Input::Object(&OBJECT), Some(&script))
}

pub fn spec(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let text = isacc_asm::import_spec(&trial.sources.add("spec.isa", bytes), &mut trial.diagnostics)?;
    trial.cpu(text.as_bytes()).map(drop)
}

pub fn object(trial: &mut Trial, bytes: &[u8]) -> Option<()> {
    let outcomes = CPUS.each_ref().map(|cpu| load(trial, cpu, bytes));
    outcomes.into_iter().flatten().next()
}

fn load(trial: &mut Trial, cpu: &Cpu, bytes: &[u8]) -> Option<()> {
    if Archive::is_archive(bytes) {
        let archive = trial.check(Archive::read("a.a", bytes))?;
        return trial.link(cpu, Input::WholeArchive(&archive), None);
    }
    match trial.check(elf::read(cpu, "a.o", bytes))? {
        elf::File::Object(object) => {
            isacc_asm::disassemble_object(cpu, &object, None);
            trial.link(cpu, Input::Object(&object), None)
        }
        elf::File::Program(program) => {
            isacc_asm::disassemble_program(cpu, &program, None);
            trial.check(isacc_link::images(cpu, &program, &ImageOptions::new(Format::IntelHex))).map(drop)
        }
    }
}
