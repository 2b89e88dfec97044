use crate::{Folder, read};

const PROGRAM: &str = "
volatile int seed = 7;
signed char table[24];
int main(void) {
    int sum = 0;
    for (int i = 0; i < 24; i++) table[i] = i * seed;
    for (int i = 0; i < 24; i++) sum += table[i] * table[23 - i] + ((unsigned)sum >> (seed & i)) / seed;
    return sum & 63;
}";

/// The cycles that each entry of the ranking predicts, and its lines.
fn ranking(advice: &str) -> Vec<(String, String)> {
    let rows = advice.lines().filter(|line| line.get(2..4) == Some(". "));
    let cycles = rows.map(|row| row.split_whitespace().nth(1).unwrap().to_owned());
    let blocks = advice.split("\n\n").filter(|block| block.starts_with("// "));
    cycles.zip(blocks.map(str::to_owned)).collect()
}

#[track_caller]
fn check_pasted(folder: &Folder, description: &str, program: &str, (cycles, lines): &(String, String)) {
    std::fs::write(folder.path("more.cpu"), format!("{description}\n{lines}\n")).unwrap();
    let counts = folder.run(&format!("run --target more.cpu --stats {program}")).errors;
    assert!(counts.ends_with(&format!("\ncycles: {cycles}\n")), "{lines}\n{counts}");
    folder.succeed("check --target more.cpu");
}

#[test]
fn multiply_comes_first_for_a_matrix_product_and_its_lines_give_the_cycles() {
    let folder = Folder::with(&[
        ("matrix.c", &read("bench/programs/matrix.c")),
        ("harness.h", &read("bench/programs/harness.h")),
    ]);
    let finished = folder.run("advise --target amo matrix.c");
    let best = &ranking(&finished.output)[0];
    assert!(best.1.starts_with("// 1. multiply\n") && finished.errors.contains("[1/"), "{}", finished.output);
    check_pasted(&folder, &read("targets/amo.cpu"), "matrix.c", best);
    let never = finished.output.split("Never run:").nth(1).unwrap();
    assert!(never.contains(" swi,") && !never.contains(" lsl,"), "{never}");
}

#[test]
fn advice_suits_each_kind_of_cpu() {
    for path in [
        "examples/cpus/starter.cpu",
        "examples/cpus/digital.cpu",
        "examples/cpus/leros.cpu",
        "tests/cpus/accumulator.cpu",
    ] {
        let folder = Folder::with(&[("own.cpu", &read(path)), ("a.c", PROGRAM)]);
        let advice = folder.run("advise --target own.cpu a.c").output;
        assert!(!advice.contains("Not measured") && advice.contains("divide_unsigned"), "{path}: {advice}");
        check_pasted(&folder, &read(path), "a.c", &ranking(&advice)[0]);
    }
}

#[test]
fn own_lines_are_measured_and_an_endless_program_is_refused() {
    let own = r#"instruction "times {d: gpr}, {s: gpr}" = 0x0C d s { d = d * s }"#;
    let endless = "volatile int a; int main(void) { for (;;) a++; }";
    let files = [
        ("own.cpu", &read("examples/cpus/starter.cpu")[..]),
        ("a.c", PROGRAM),
        ("times", own),
        ("bad", "nonsense"),
        ("endless.c", endless),
    ];
    let folder = Folder::with(&files);
    let advice = folder.run("advise --target own.cpu a.c --try times --by bytes").output;
    assert!(ranking(&advice).iter().any(|entry| entry.1.ends_with(own)), "{advice}");
    folder.fail("advise --target own.cpu a.c --try bad", 1, "nonsense");
    folder.fail("advise --target own.cpu endless.c --max-steps 1000", 1, "must end by itself");
}
