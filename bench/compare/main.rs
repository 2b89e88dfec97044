//! Prints isacc beside GCC on `bench/programs`, or on any C files: `cargo run --release --example compare`.
//!
//! On AMO the peer's cycles are recorded figures. On riscv32 the peer is `riscv64-linux-gnu-gcc`, run now;
//! its objects and ours are linked with the same runtime and counted by the same emulator.

#[path = "../suite/runner.rs"]
mod runner;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use isacc::{Diagnostics, Level, Options, Toolchain};
use isacc_emu::Counts;
use isacc_object::{SectionKind, elf};

type Outcome<Value> = Result<Value, Box<dyn Error>>;

const GCC: &str = "riscv64-linux-gnu-gcc";

fn name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn flag(level: Level) -> String {
    runner::LEVELS.iter().filter(|known| known.1 == level).map(|known| format!("-O{}", known.0)).collect()
}

fn counts(target: &str, programs: &[PathBuf]) -> Outcome<Vec<Counts>> {
    Ok(runner::run_all(target, &Options::default(), programs)?.into_iter().collect::<Result<_, _>>()?)
}

fn table(title: &str, rows: impl Iterator<Item = (String, u64, u64)>) {
    println!("{title}\n\n| Program | isacc | GCC | Ratio |\n|---|--:|--:|--:|");
    let mut logarithms = Vec::new();
    for (name, ours, theirs) in rows {
        let ratio = ours as f64 / theirs as f64;
        println!("| {name} | {ours} | {theirs} | {ratio:.2} |");
        logarithms.push(ratio.ln());
    }
    println!("| geometric mean | | | {:.2} |\n", (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp());
}

fn amo(programs: &[PathBuf]) -> Outcome<()> {
    let fields = |line: &'static str| {
        let mut fields = line.split('\t');
        Some((fields.next()?, fields.next()?.parse::<u64>().ok()?))
    };
    let recorded: BTreeMap<&str, u64> =
        include_str!("../programs/amo-gcc-cycles.tsv").lines().filter_map(fields).collect();
    let rows = programs.iter().zip(counts("amo", programs)?);
    table(
        "AMO cycles, -O2",
        rows.filter_map(|(path, ours)| Some((name(path), ours.cycles, *recorded.get(&*name(path))?))),
    );
    Ok(())
}

/// Objects from isacc and from GCC, in that order.
fn objects(path: &Path, level: Level, folder: &Path) -> Outcome<[(PathBuf, u64); 2]> {
    let paths = ["ours", "theirs"].map(|whose| folder.join(format!("{}-{whose}.o", name(path))));
    let flags = ["-march=rv32im", "-mabi=ilp32", "-fno-pic", "-mno-relax", "-c", &flag(level)];
    if !Command::new(GCC)
        .args(flags)
        .arg(path)
        .arg("-o")
        .arg(&paths[1])
        .status()
        .map_err(|error| format!("{GCC}: {error}"))?
        .success()
    {
        return Err(format!("{GCC} failed on {}", path.display()).into());
    }
    let (sources, mut diagnostics, mut options) =
        (isacc::sources(|path: &Path| fs::read(path)), Diagnostics::default(), Options::default());
    options.level = level;
    let mut sizes = || {
        let toolchain = Toolchain::new(&sources, "riscv32", &mut diagnostics)?;
        let ours = toolchain.compile(&sources.load(path).ok()?, isacc::Language::C, &options, &mut diagnostics)?;
        fs::write(&paths[0], elf::write_object(toolchain.cpu(), &ours).ok()?).ok()?;
        let theirs = elf::read_object(toolchain.cpu(), "theirs", &fs::read(&paths[1]).ok()?).ok()?;
        Some([ours, theirs].map(|object| {
            object
                .sections
                .values()
                .filter(|section| section.kind == SectionKind::Code)
                .map(|section| section.size)
                .sum()
        }))
    };
    let [ours, theirs] = sizes().ok_or_else(|| diagnostics.render(&sources, false))?;
    let [our_path, their_path] = paths;
    Ok([(our_path, ours), (their_path, theirs)])
}

fn riscv(programs: &[PathBuf]) -> Outcome<()> {
    let folder = tempfile::tempdir()?;
    let compiled = |level| programs.iter().map(|path| objects(path, level, folder.path())).collect::<Outcome<Vec<_>>>();
    let names = || programs.iter().map(|path| name(path));
    let fast = compiled(Level::Speed)?;
    let [separate, theirs] =
        [0, 1].map(|whose| counts("riscv32", &Vec::from_iter(fast.iter().map(|pair| pair[whose].0.clone()))));
    let theirs = theirs?;
    for (how, ours) in [("whole program", counts("riscv32", programs)?), ("`cc -c`", separate?)] {
        let rows = names()
            .zip(ours.iter().zip(&theirs))
            .map(|(name, (ours, theirs))| (name, ours.instructions, theirs.instructions));
        table(&format!("riscv32 instructions run, -O2, {how}"), rows);
    }
    for (level, objects) in [(flag(Level::Speed), fast), (flag(Level::Size), compiled(Level::Size)?)] {
        table(
            &format!("riscv32 bytes of code, {level}, `cc -c`"),
            names().zip(objects).map(|(name, [ours, theirs])| (name, ours.1, theirs.1)),
        );
    }
    Ok(())
}

fn main() -> Outcome<()> {
    let mut programs = Vec::from_iter(env::args_os().skip(1).map(PathBuf::from));
    if programs.is_empty() {
        programs = runner::programs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/programs"))?;
        amo(&programs)?;
    }
    riscv(&programs)
}
