//! Programs do the same in the interpreter before and after optimization.

use std::path::Path;

use isacc_ir::Level;
use rayon::prelude::*;

use crate::support::{LEVELS, check, compile, internalize, machines, optimized};
use crate::{files_in, generate};

fn check_random(seeds: std::ops::Range<u64>) {
    let machines = machines();
    seeds.into_par_iter().for_each(|seed| {
        let machine = &machines[seed as usize % machines.len()];
        let mut module = compile(Path::new("random.c"), &generate::program(seed), &machine.layout);
        if seed % 5 < 2 {
            internalize(&mut module);
        }
        check(&module, machine, &[Level::None, Level::Speed, Level::Size], &format!("seed {seed}"));
    });
}

#[test]
fn random_programs() {
    check_random(0..180);
}

#[test]
#[ignore = "needs a few minutes"]
fn many_random_programs() {
    check_random(180..10_000);
}

#[test]
fn written_programs() {
    for (path, text) in files_in("tests/opt/programs", "c") {
        for machine in machines() {
            let trace = check(&compile(&path, &text, &machine.layout), &machine, &LEVELS, &path.to_string_lossy());
            assert!(trace.len() > 1, "{} emits nothing", path.display());
        }
    }
}

#[test]
fn output_does_not_depend_on_threads() {
    let machine = &machines()[0];
    let module = compile(Path::new("random.c"), &generate::program(1), &machine.layout);
    let text = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| optimized(&module, Level::Speed, &machine.costs).to_string())
    };
    assert_eq!(text(1), text(4));
}
