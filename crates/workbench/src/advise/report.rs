//! The ranking of what was measured, as text.

use isacc_cpu::Cpu;
use itertools::{Itertools, Position};

use super::{Candidate, Usage};

const LINE_LENGTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Measure {
    pub cycles: u64,
    pub bytes: u64,
}

/// A paragraph that starts with a title, wrapped between its items; nothing if there are none.
fn paragraph(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut lines = vec![format!("{title}:")];
    let mut items = items.into_iter().with_position().peekable();
    if items.peek().is_none() {
        return String::new();
    }
    for (position, item) in items {
        let item = if matches!(position, Position::Last | Position::Only) { item } else { item + "," };
        match lines.last_mut().filter(|line| line.len() + item.len() < LINE_LENGTH) {
            Some(line) => *line += &format!(" {item}"),
            None => lines.push(format!("  {item}")),
        }
    }
    format!("\n{}\n", lines.join("\n"))
}

/// Whether a candidate has the lines of another, and more.
fn extends(whole: &Candidate, part: &Candidate) -> bool {
    whole.lines.as_ref().zip(part.lines.as_ref()).is_some_and(|(whole, part)| whole != part && whole.starts_with(part))
}

/// A table of the gains, and then the lines of each.
fn ranking(before: Measure, gains: &[(&Candidate, Measure)]) -> String {
    let mut text = format!("\n    {:>12} {:>7} {:>8} {:>6}  with\n", "cycles", "saved", "bytes", "saved");
    for (rank, (Candidate { title, .. }, Measure { cycles, bytes })) in (1..).zip(gains) {
        let share = 100.0 * (before.cycles as f64 - *cycles as f64) / before.cycles.max(1) as f64;
        let saved = i128::from(before.bytes) - i128::from(*bytes);
        text += &format!("{rank:>2}. {cycles:>12} {share:>6.1}% {bytes:>8} {saved:>6}  {title}\n");
    }
    text += "\nPaste one of these at the end of the description. Its `cycles` are the cost that was assumed.\n";
    for (rank, (Candidate { title, lines }, _)) in (1..).zip(gains) {
        text += &format!("\n// {rank}. {title}\n{}\n", lines.as_deref().unwrap_or("").trim_end());
    }
    text
}

/// The report. Each candidate comes with what the program then measured, or with why it could not be tried.
pub fn advice(
    cpu: &Cpu,
    usage: &Usage,
    before: Measure,
    trials: &[(Candidate, Result<Measure, String>)],
    by_size: bool,
) -> String {
    let key = |Measure { cycles, bytes }| if by_size { (bytes, cycles) } else { (cycles, bytes) };
    let measured = trials.iter().filter_map(|(candidate, outcome)| Some((candidate, *outcome.as_ref().ok()?)));
    // A candidate that adds to another must do better than that one.
    let is_gain = |&(candidate, after): &(&Candidate, Measure)| {
        let rivals = measured.clone().filter(|(other, _)| extends(candidate, other)).map(|(_, rival)| rival);
        rivals.chain([before]).all(|rival| key(after) < key(rival))
    };
    let (gains, others): (Vec<_>, Vec<_>) = measured.clone().sorted_by_key(|&(_, after)| key(after)).partition(is_gain);
    let mut text = format!("As it is, the program takes {} cycles and {} bytes.\n", before.cycles, before.bytes);
    if !gains.is_empty() {
        text += &ranking(before, &gains);
    }
    text += &paragraph("No gain", others.iter().map(|(candidate, _)| candidate.title.clone()));
    let failed = trials.iter().filter_map(|(candidate, outcome)| Some((outcome.as_ref().err()?, &candidate.title)));
    for (why, failures) in &failed.sorted_by_key(|&(why, _)| why).chunk_by(|&(why, _)| why) {
        text += &paragraph(&format!("Not measured, as {why}"), failures.map(|(_, title)| title.clone()));
    }
    text + &paragraph("Never run", usage.never_run(cpu))
}
