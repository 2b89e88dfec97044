//! Every program runs on every built-in target at every level.

use isacc::Options;

use crate::runner::{LEVELS, programs, run_all};

fn check_folder(folder: &str) {
    let programs = programs(&crate::repository().join(folder)).unwrap();
    assert!(!programs.is_empty());
    let mut failures = Vec::new();
    for target in isacc::built_in_targets() {
        for (name, level) in LEVELS {
            let mut options = Options::default();
            options.level = level;
            for (path, outcome) in programs.iter().zip(run_all(target, &options, &programs).unwrap()) {
                failures.extend(outcome.err().map(|why| format!("{target} -O{name} {}: {why}", path.display())));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_portable_suite_prints_what_is_expected() {
    check_folder("tests/programs");
}

#[test]
fn the_benchmarks_give_their_checksums() {
    check_folder("bench/programs");
}
