//! C on CPUs that isacc knows only from a file.

use std::fs;
use std::path::PathBuf;

use isacc::{Level, Options};

use crate::runner::{programs, run_all};
use crate::{Folder, HELLO, files_in, read, repository};

const USUAL: [Level; 3] = [Level::None, Level::Speed, Level::Size];

fn portable(wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let mut paths = programs(&repository().join("tests/programs")).unwrap();
    paths.retain(|path| wanted(path.file_name().unwrap().to_str().unwrap()));
    assert!(!paths.is_empty());
    paths
}

fn small() -> Vec<PathBuf> {
    portable(|name| !name.starts_with("large_"))
}

fn check(description: PathBuf, levels: &[Level], programs: &[PathBuf]) {
    let mut failures = Vec::new();
    for &level in levels {
        let mut options = Options::default();
        options.level = level;
        for (path, outcome) in programs.iter().zip(run_all(description.to_str().unwrap(), &options, programs).unwrap())
        {
            failures.extend(outcome.err().map(|why| format!("{level:?} {}: {why}", path.display())));
        }
    }
    assert!(failures.is_empty(), "{}:\n{}", description.display(), failures.join("\n"));
}

fn example(name: &str) -> PathBuf {
    repository().join(format!("examples/cpus/{name}.cpu"))
}

fn descriptions(folder: &str) -> Vec<PathBuf> {
    files_in(folder, "cpu")
}

#[test]
fn the_starter_and_three_real_cpus_run_the_portable_suite() {
    for name in ["starter", "digital", "etca", "leros"] {
        check(example(name), &USUAL, &small());
    }
}

#[test]
fn batpu_runs_the_programs_that_fit() {
    check(example("batpu2"), &USUAL, &portable(|name| name.starts_with("tiny_")));
}

#[test]
fn each_odd_mechanism_runs_the_portable_suite() {
    for (description, level) in descriptions("tests/cpus").into_iter().zip(USUAL.into_iter().cycle()) {
        check(description, &[level], &small());
    }
}

#[test]
fn each_quirk_runs_the_core_of_the_portable_suite() {
    let core = [
        "comparisons",
        "conversions",
        "function_pointers",
        "long_arithmetic",
        "pointers",
        "recursion",
        "switches",
        "varargs",
    ];
    let programs = portable(|name| core.iter().any(|wanted| name.starts_with(wanted)));
    for description in descriptions("tests/quirks") {
        check(description, &[Level::None, Level::Speed], &programs);
    }
}

#[test]
fn a_switch_works_where_code_must_store_all_data() {
    let [program, description] = ["tests/programs/switches.c", "tests/quirks/fixed-pairs.cpu"].map(read);
    let folder = Folder::with(&[("switches.c", &program), ("own.cpu", &description)]);
    assert_eq!(
        folder.succeed("run --target own.cpu --board bare switches.c"),
        read("tests/programs/switches.expected")
    );
}

#[test]
fn a_helper_may_be_longer_than_the_whole_program_was_thought_to_be() {
    let program = "volatile int number = 84;\nint main(void) { return number / 10 + number % 10 - 12; }\n";
    let folder = Folder::with(&[("own.cpu", &read("tests/quirks/near-pool.cpu")), ("divide.c", program)]);
    assert_eq!(folder.succeed("run --target own.cpu divide.c"), "");
}

#[test]
fn a_board_must_reserve_the_memory_where_calls_keep_their_own_stack() {
    let careless = read("tests/quirks/zero-page.cpu").replace("reserve 0 size 0x200", "reserve 0 size 0x100");
    let folder = Folder::with(&[("own.cpu", &careless), ("empty.c", "int main(void) {}\n")]);
    for line in ["check --target own.cpu", "build --target own.cpu empty.c -o out"] {
        assert!(folder.run(line).errors.contains("return addresses from 0x1fe, which board `sim` does not reserve"));
    }
}

#[test]
fn several_images_do_not_share_standard_output() {
    let folder = Folder::with(&[("own.cpu", &read(example("starter"))), ("hello.c", HELLO)]);
    folder.fail("build --target own.cpu hello.c --format ihex --width 16 --lanes -o -", 2, "this makes 2 images");
}

#[test]
fn unnamed_floats_in_registers_need_a_list_that_finds_them() {
    let description = "include arm\nabi { floats { arguments d0..d7; results d0; variadic all } }\n";
    Folder::with(&[("own.cpu", description)]).fail("check --target own.cpu", 1, "`variadic all` needs");
}

#[test]
fn every_description_passes_check() {
    for path in ["targets", "examples/cpus", "tests/cpus", "tests/quirks"].into_iter().flat_map(descriptions) {
        let text = read(&path);
        let report = Folder::with(&[("own.cpu", &text)]).succeed("check --target own.cpu");
        assert!(report.contains("derived patterns were tested"), "{}", path.display());
    }
}

#[test]
fn each_example_description_is_short() {
    for path in ["examples/cpus", "tests/cpus"].into_iter().flat_map(descriptions) {
        assert!(read(&path).lines().count() < 300, "{}", path.display());
    }
}

#[test]
fn hello_world_on_the_starter_is_under_four_kibibytes() {
    let folder = Folder::with(&[("hello.c", HELLO)]);
    folder.succeed("new mine");
    assert_eq!(folder.succeed("run --target mine.cpu -Os hello.c"), "hello 42\n");
    folder.succeed("build --target mine.cpu -Os hello.c --format bin -o hello.bin");
    assert!(fs::metadata(folder.path("hello.bin")).unwrap().len() < 4096);
}

#[test]
fn what_a_cpu_cannot_do_is_said_at_its_line() {
    let pointer = "int (*volatile action)(void);\nint main(void) {\n    return action();\n}\n";
    let recursive =
        "volatile char depth = 3;\nvoid dive(void) { if (depth--) { dive(); depth++; } }\nint main(void) { dive(); }\n";
    let description = read(example("batpu2"));
    let folder = Folder::with(&[("batpu2.cpu", &description), ("pointer.c", pointer), ("recursive.c", recursive)]);
    folder.fail(
        "build --target batpu2.cpu pointer.c -o out",
        1,
        "pointer.c:3:12: error: `batpu2` cannot call through a pointer",
    );
    let warned = folder.run("run --target batpu2.cpu recursive.c");
    assert!(
        warned.status == 0 && warned.errors.contains("recursive.c:2:6: warning: `dive` is recursive"),
        "{}",
        warned.errors
    );
}

#[test]
fn check_names_the_instruction_that_is_missing() {
    let description = format!("{}remove \"st\", \"stb\", \"push\"\n", read(example("starter")));
    let checked = Folder::with(&[("lame.cpu", &description)]).run("check --target lame.cpu");
    assert!(
        checked.status == 1 && checked.errors.contains("it needs a store whose address is in a register"),
        "{}",
        checked.errors
    );
}

/// The instructions of RISC-V under other names and numbers. Pseudo-instructions go, since they spell the old names.
fn disguised_riscv() -> String {
    let original = read("targets/riscv32.cpu");
    let opcodes = ["0x03", "0x0F", "0x13", "0x17", "0x23", "0x33", "0x37", "0x63", "0x67", "0x6F"];
    let disguise = |line: &str| match line.trim_start() {
        text if text.starts_with("pseudo") || text.starts_with("syntax") => String::new(),
        text if text.starts_with("const") => {
            let renumber = |word: &str| match opcodes.iter().position(|&opcode| word.starts_with(opcode)) {
                Some(index) => word.replace(opcodes[index], opcodes[(index + 3) % opcodes.len()]),
                None => word.to_owned(),
            };
            Vec::from_iter(line.split(' ').map(renumber)).join(" ")
        }
        _ => line.replace("instruction \"", "instruction \"my_").replace("funct3:3", "(funct3 ^ 5):3"),
    };
    // A statement goes on after a line that ends in a comma or `=`.
    let joined = original.replace(",\n", ", ").replace("=\n", "= ");
    Vec::from_iter(joined.lines().map(disguise)).join("\n") + "\n"
}

#[test]
fn an_edited_riscv_runs_c_without_a_rebuild() {
    let disguised = disguised_riscv();
    let removed = [
        "mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu", "sra", "srai", "xor", "xori", "lb", "lbu",
        "lh", "lhu",
    ];
    let reduced = format!("{disguised}remove {}\n", removed.map(|name| format!("\"my_{name}\"")).join(", "));
    let folder = Folder::with(&[("disguised.cpu", &disguised), ("reduced.cpu", &reduced), ("hello.c", HELLO)]);
    let images = ["riscv32", "disguised.cpu"].map(|target| {
        folder.succeed(&format!("build --target {target} hello.c --format bin -o image"));
        fs::read(folder.path("image")).unwrap()
    });
    assert!(images[0].len() == images[1].len() && images[0][..4] != images[1][..4]);
    let report = folder.succeed("check --target reduced.cpu");
    for operation in ["multiply ", "divide ", "shift right, signed", "xor", "load 8 bits", "load 16 bits"] {
        assert!(report.lines().any(|line| line.starts_with(operation) && line.contains("synthesized")), "{report}");
    }
    let suite = [programs(&repository().join("bench/programs")).unwrap(), small()].concat();
    for name in ["disguised.cpu", "reduced.cpu"] {
        check(folder.path(name), &[Level::Speed], &suite);
    }
}
