//! Says what a mnemonic, a line or some bits mean, from the description alone.
//!
//! Each kind of question becomes a list of `Subject`s: an instruction, and as much as is known of its operands.

mod diagram;
mod mnemonic;
mod text;

use isacc_bits::{Width, mask};
use isacc_cpu::{Cpu, Decoder, DialectId, Instruction, Spelling, Tree, Units};
use isacc_source::{Diagnostic, File, Span, closest};

use crate::Outcome;
use crate::cursor::{Cursor, Origin, Statements, is_word};
use crate::gnu::{blank, label};
use crate::model::expression::{Expression, Operand};
use crate::model::fit::{Problem, Verdict};
use crate::model::step::{Candidate, Step};
use crate::syntax::grammar::Grammar;
use crate::syntax::line::Line;
use crate::text::spell::{displaced, hexadecimal};
use crate::unit::Unit;

const MOST_SUGGESTIONS: usize = 4;

struct Subject {
    tree: Tree,
    /// `None` when only the mnemonic was given.
    instance: Option<Instance>,
}

struct Instance {
    instruction: Instruction,
    units: Units,
    /// The text of each operand that only a linker could fill in.
    unknown: Vec<Option<String>>,
}

/// Explains the text of a file: a mnemonic, lines of assembly, or code in hexadecimal, which lies at address 0.
pub fn explain(cpu: &Cpu, question: &File, dialect: Option<DialectId>) -> Result<String, Diagnostic> {
    let whole = Span::new(question.id, 0, question.text.trim_end().len());
    let (asked, mut unit) = (question.text.trim(), Unit::new(cpu));
    unit.choose_dialect(dialect);
    let assembled = assemble(&mut unit, question, dialect);
    let trees = mnemonic::find(&unit.grammar, cpu, asked);
    let open = |tree| Subject { tree, instance: None };
    let subjects = match (assembled, units_in(cpu, asked)) {
        (Ok(subjects), _) if !subjects.is_empty() && trees.len() <= 1 => {
            let pseudo = trees.into_iter().filter(|tree| matches!(tree.spelling, Spelling::Pseudo(_)));
            pseudo.map(open).chain(subjects).collect()
        }
        _ if !trees.is_empty() => trees.into_iter().map(open).collect(),
        (_, Some(units)) => decode(cpu, &units, whole)?,
        (Ok(_), None) => return Err(Diagnostic::error(whole, "there is no instruction here to explain")),
        (Err(_), None) if asked.bytes().all(is_word) => return Err(unknown(&unit.grammar, asked, whole)),
        (Err(mistake), None) => return Err(mistake),
    };
    Ok(text::write(cpu, dialect, &subjects))
}

fn unknown(grammar: &Grammar, word: &str, span: Span) -> Diagnostic {
    let (mut known, typed) = (grammar.mnemonics(), word.to_lowercase());
    let mut near = Vec::new();
    while near.len() < MOST_SUGGESTIONS
        && let Some(close) = closest(&typed, known.iter().map(String::as_str)).map(str::to_owned)
    {
        near.push(format!("`{close}`"));
        known.remove(&close);
    }
    let mut longer = Vec::from_iter(known.iter().filter(|other| other.starts_with(&typed)));
    longer.sort_by_key(|other| other.len());
    near.extend(longer.iter().take(MOST_SUGGESTIONS - near.len()).map(|other| format!("`{other}`")));
    let problem = Diagnostic::error(span, format!("unknown instruction `{word}`"));
    match near.split_last() {
        None => problem,
        Some((only, [])) => problem.note(format!("did you mean {only}?")),
        Some((last, others)) => problem.note(format!("did you mean {} or {last}?", others.join(", "))),
    }
}

/// Each group of digits is one word, in the CPU's order. Where instructions are strings of single
/// units, it is such a string.
fn units_in(cpu: &Cpu, text: &str) -> Option<Vec<u64>> {
    let unit = cpu.code_memory().unit;
    let first_word = |rule| cpu.flatten(rule, &cpu.choose(rule, &mut |_| 0)).encoding.words[0].clone();
    let narrowest = cpu.instructions().map(|rule| first_word(rule).iter().map(|piece| piece.width()).sum()).min();
    let (narrowest, mut units): (Width, _) = (narrowest?, Vec::new());
    for group in text.split([' ', '\t', '\n', ',']).filter(|group| !group.is_empty()) {
        let marked = ["0x", "0X", "#", "$"].iter().find_map(|mark| group.strip_prefix(mark));
        let digits = marked.unwrap_or(group).replace('_', "");
        let value =
            u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() <= 32 && !digits.starts_with('+'))?;
        // A lone number may have lost its leading zeros.
        let least = if group == text && marked.is_some() { narrowest } else { unit };
        let count = (digits.len() as Width).div_ceil(unit.div_ceil(4));
        let width = (count * unit).next_multiple_of(least).min(128);
        if value > mask(width) {
            return None;
        } else if narrowest == unit {
            units.extend((0..width / unit).rev().map(|index| (value >> (index * unit) & mask(unit)) as u64));
        } else {
            units.extend(cpu.split_units(cpu.code, value, width));
        }
    }
    let is_a_word = units.len() as Width * unit >= narrowest || text.starts_with(|first: char| first.is_ascii_digit());
    is_a_word.then_some(units)
}

fn decode(cpu: &Cpu, units: &[u64], span: Span) -> Outcome<Vec<Subject>> {
    let (decoder, mut subjects, mut address) = (Decoder::new(cpu), Vec::new(), 0);
    while let rest @ [_, ..] = &units[address..] {
        let Some(instruction) = decoder.decode(rest, address as u64) else {
            let shown = hexadecimal(&rest[..rest.len().min(16)], cpu.code_memory().unit);
            let problem = Diagnostic::error(span, format!("`{}` has no instruction with these bits", cpu.name));
            return Err(problem.note(format!("from address {address}, memory would hold {shown}")));
        };
        let units = Units::from_slice(&rest[..cpu.length(&instruction.rule) as usize]);
        let (unknown, length) = (vec![None; instruction.arguments.len()], units.len());
        subjects.extend(subject(cpu, Instance { instruction, units, unknown }));
        address += length;
    }
    Ok(subjects)
}

fn subject(cpu: &Cpu, instance: Instance) -> Option<Subject> {
    Some(Subject { tree: Tree::of_flat(cpu, &instance.instruction.rule)?, instance: Some(instance) })
}

fn assemble(unit: &mut Unit, question: &File, dialect: Option<DialectId>) -> Outcome<Vec<Subject>> {
    let origin = Origin::File(question.id);
    let (text, mut subjects) = (blank(unit.cpu, dialect, &question.text, origin)?, Vec::new());
    for mut cursor in Statements(Cursor::new(&text, origin)) {
        while label(&mut cursor).is_some() {}
        if cursor.at_end() {
            continue;
        }
        let mut candidates = unit.select(Line::plain(cursor))?;
        // What may be anywhere is shown in the form that is tried first.
        let fits =
            |candidate: &Candidate| matches!(candidate.verdict(unit.cpu, &unit.scope(unit.here())), Verdict::Fits);
        for step in candidates.swap_remove(candidates.iter().position(fits).unwrap_or(0)).steps {
            let instance = instance(unit, &step, question)?;
            unit.repeat(&instance.units, 1, Span::NONE)?;
            subjects.extend(subject(unit.cpu, instance));
        }
    }
    Ok(subjects)
}

fn instance(unit: &Unit, step: &Step, question: &File) -> Outcome<Instance> {
    let (here, mut unknown, mut arguments) = (unit.here(), Vec::new(), Vec::new());
    for (id, Operand { value, span }) in step.operands() {
        let is_symbolic = value.any(&mut |part| matches!(part, Expression::Symbol(..)));
        let known = unit.scope(here).value(value).ok().filter(|_| !is_symbolic).map(|value| value.constant);
        arguments.push(known.unwrap_or_else(|| step.blank(id, here.offset)));
        unknown.push(known.is_none().then(|| match value {
            Expression::Symbol(name, addend) => displaced(&unit.symbols[*name].name, (*addend).into()),
            _ if span.end as usize - span.start as usize >= question.text.trim().len() => "…".to_owned(),
            _ => question.text.get(span.start as usize..span.end as usize).unwrap_or("…").to_owned(),
        }));
    }
    let instruction = Instruction { rule: step.rule.clone(), arguments: arguments.into() };
    let units = unit.cpu.encode(&instruction, here.offset).map_err(|misfit| {
        Problem::Range(isacc_cpu::Misfit { relative: false, ..misfit }, step.span(misfit.operand)).diagnostic()
    })?;
    Ok(Instance { instruction, units, unknown })
}
