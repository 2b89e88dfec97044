//! Csmith's random programs print the same checksum as under GCC, on every built-in target and at three levels.

use rayon::prelude::*;

use crate::{Folder, seeds};

const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];
const FLAGS: &str = "-w -I/usr/include/csmith";

/// `None` for the one program in ten that never ends. The checksum depends on the width of `long` and on the byte order.
fn checksum(folder: &Folder, target: &str) -> Option<String> {
    let (compiler, launcher) = match target {
        "aarch64" | "riscv64" | "x86_64" => ("gcc", ""),
        "symphony" => ("powerpc-linux-gnu-gcc -static", "qemu-ppc"),
        _ => ("arm-linux-gnueabihf-gcc -static", "qemu-arm"),
    };
    folder.tool(&format!("{compiler} {FLAGS} a.c -o reference"));
    let finished = folder.shell(&format!("timeout 1 {launcher} ./reference")).output().unwrap();
    finished.status.success().then(|| String::from_utf8(finished.stdout).unwrap())
}

fn is_compared(seed: u64) -> bool {
    let targets = Vec::from_iter(isacc::built_in_targets());
    let (target, level) = (targets[seed as usize % targets.len()], LEVELS[seed as usize % LEVELS.len()]);
    let folder = Folder::with(&[]);
    folder.tool(&format!("csmith --seed {seed} --no-argc -o a.c"));
    let Some(expected) = checksum(&folder, target) else { return false };
    let finished = folder.run(&format!("run --target {target} {level} {FLAGS} a.c"));
    assert_eq!((finished.status, finished.output), (0, expected), "seed {seed}, {target} {level}: {}", finished.errors);
    true
}

#[test]
#[ignore = "needs csmith, libcsmith-dev, GCC for the host, ARM and PowerPC, and QEMU"]
fn random_programs_agree_with_gcc() {
    let seeds = seeds(0..28);
    let compared = seeds.clone().into_par_iter().filter(|&seed| is_compared(seed)).count();
    println!("{compared} programs agree");
    assert!(7 * compared >= 5 * seeds.count(), "only {compared} programs ended");
}
