//! Self-checking programs for the hardware of a described CPU.
//!
//! The generator uses neither the compiler nor an `abi`, so it serves a CPU that cannot run C yet,
//! and reaches state that C never does. By trying instructions on a [`model`] it finds a
//! [`jumper`], and learns how to make [`constants`], and how to [`set`] and [`check`] each register and
//! memory. Every [`case`] is made of those, and the emulator has the last word on the whole.

mod aim;
mod case;
mod check;
mod constants;
mod jumper;
mod jumps;
mod layout;
mod model;
mod order;
mod output;
mod set;
mod tools;
mod values;
mod writer;

use std::fmt::Write;

use isacc_cpu::{Board, Cpu};
use isacc_emu::{Buffers, Counts, Machine, Stop};
use isacc_object::Program;
use isacc_source::{Diagnostic, Diagnostics};
use itertools::Itertools;

use crate::facts;
use jumper::Jumper;
use layout::Layout;
use order::Record;
use writer::Writer;

#[derive(Clone, Debug)]
pub struct TestOptions {
    pub seed: u64,
    /// The tests of each instruction by itself; half as many follow with other instructions before it.
    pub cases: u32,
    /// Mnemonics to test, if not all.
    pub only: Vec<String>,
    /// Mnemonics that the program must not hold.
    pub skip: Vec<String>,
    /// Also accesses memory at addresses that the size does not divide, where the description allows that.
    pub misaligned: bool,
}

pub struct Tests {
    pub program: Program,
    /// What is tested, what is not, and how the result shows.
    pub summary: String,
    /// Each instruction, under the name of its test.
    pub listing: String,
}

fn is_among(name: &str, names: &[String]) -> bool {
    names.iter().any(|other| other.eq_ignore_ascii_case(name))
}

fn check_mnemonics(cpu: &Cpu, options: &TestOptions) -> Result<(), Diagnostic> {
    let known = cpu.instructions().map(|rule| facts::name(cpu, rule)).collect_vec();
    options.only.iter().chain(&options.skip).find(|name| !is_among(name, &known)).map_or(Ok(()), |name| {
        let problem = Diagnostic::unplaced(format!("`{}` has no instruction `{name}`", cpu.name));
        Err(problem.suggest(name, known.iter().map(String::as_str)))
    })
}

/// Runs the program in the emulator, which knows nothing of the model.
fn confirm(cpu: &Cpu, board: &Board, program: &Program, record: &Record, length: usize) -> Result<(), Diagnostics> {
    let mut machine = Machine::new(cpu, board)?;
    machine.load(program)?;
    let stop = machine.run(&mut Buffers::default(), Counts::instructions(2 * length as u64));
    if stop == Stop::Exit(0) || matches!(stop, Stop::Halt | Stop::Spin | Stop::Limit) && machine.pc() >= record.passed {
        return Ok(());
    }
    let why = machine.explain(stop).unwrap_or_else(|| format!("it stops at {:#x}", machine.pc()));
    let problem = Diagnostic::unplaced(format!("the tests do not pass in the emulator: {why}"));
    Err(problem.note("a device that interrupts can cause this; try a board without it").into())
}

pub fn generate_tests(cpu: &Cpu, board: &Board, options: &TestOptions) -> Result<Tests, Diagnostics> {
    check_mnemonics(cpu, options)?;
    let aligned =
        cpu.memories.iter().filter(|(_, memory)| memory.aligned || !options.misaligned).map(|(id, _)| id).collect_vec();
    // Trials must show an address as it was computed, even a bad one, and tests must not count on its wrapping.
    let mut lenient = cpu.clone();
    lenient.memories.values_mut().for_each(|memory| (memory.aligned, memory.size) = (false, 1 << memory.address));
    let mut all = facts::variants(&lenient, &mut fastrand::Rng::with_seed(options.seed));
    all.retain(|variant| !is_among(&facts::name(&lenient, variant.origin), &options.skip));
    let variants = all.iter().sorted_by_key(|variant| (variant.size, cpu.length(&variant.rule))).collect_vec();

    let lacking = |what: &str| {
        Diagnostic::error(
            cpu.span,
            format!("tests that check themselves need {what}, and none was found in `{}`", cpu.name),
        )
    };
    let jumper =
        Jumper::find(&lenient, &variants, board.reset).ok_or_else(|| lacking("a jump whose operand is its target"))?;
    let layout = Layout::new(cpu, board, jumper.length, facts::code_alignment(cpu, &all))?;
    let mut writer = Writer::new(&lenient, &variants, &layout, &jumper, &aligned);
    let cramped =
        || Diagnostic::error(board.span, format!("board `{}` has no room for tests at its reset address", board.name));
    writer.find_setters();
    if writer.tools.steps.is_empty() {
        return Err(if writer.is_full { cramped() } else { lacking("a way to put any constant in a register") }.into());
    }
    writer.find_observers().ok_or_else(|| lacking("a branch or a skip on whether two words are equal"))?;
    let mut groups = writer.groups(&all, &options.only);
    groups.retain(|group| !is_among(&group.name, &options.skip));

    let (mut record, cases, is_whole) = writer.write_fitting(&groups, options).ok_or_else(cramped)?;
    record.labels.sort();
    let program = writer.program(&record.labels);
    confirm(cpu, board, &program, &record, writer.lines.len())?;
    let mut summary = writer.summary(&groups, &record, is_whole);
    if cases < options.cases as usize {
        let _ = writeln!(summary, "There was room for --cases {cases}; other seeds give other tests.");
    }
    Ok(Tests { program, summary, listing: writer.listing(&record.labels) })
}
