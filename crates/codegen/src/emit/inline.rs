//! Fills in the operands of inline assembly, spelt as the description's own instructions spell them.

use isacc_cpu::SyntaxPiece;
use isacc_ir::TemplatePiece;
use isacc_source::{Diagnostic, Span};
use itertools::Itertools;

use crate::assembly::{Assembly, AssemblyOperand};
use crate::operator::Operator;
use crate::pattern::{Pattern, Source, Tree};
use crate::plan::Planner;
use crate::registers::Physical;

/// `registers` has one entry for each operand that is neither an immediate nor tied.
pub fn text(
    planner: Planner,
    assembly: &Assembly,
    registers: &[Physical],
    unique: &str,
    span: Span,
) -> Result<String, Diagnostic> {
    let has_register =
        |operand: &&AssemblyOperand| !matches!(operand, AssemblyOperand::Immediate(_) | AssemblyOperand::Tied(_));
    let name = |index: usize| {
        planner.target.name_of(registers[assembly.operands[..index].iter().filter(has_register).count()])
    };
    let piece = |piece: &TemplatePiece| match *piece {
        TemplatePiece::Text(ref text) => Ok(text.clone()),
        TemplatePiece::Unique => Ok(unique.trim_start_matches(".L").replace('_', "000")),
        TemplatePiece::Operand { index, modifier } => match (assembly.operands.get(index), modifier) {
            (Some(AssemblyOperand::Immediate(text)), None) => Ok(format!("{}{text}", immediate_mark(planner))),
            (Some(AssemblyOperand::Immediate(text)), Some('c')) => Ok(text.clone()),
            (Some(AssemblyOperand::Memory), None) => memory_operand(planner, name(index))
                .ok_or("this CPU has no spelling for a memory operand; pass the address with \"r\""),
            (Some(&AssemblyOperand::Tied(output)), None) => Ok(name(output).to_owned()),
            (Some(_), None) => Ok(name(index).to_owned()),
            _ => Err("the only operand modifier in `asm` is `c`, for a constant"),
        },
    };
    assembly
        .template
        .iter()
        .map(piece)
        .collect::<Result<String, _>>()
        .map_err(|message| Diagnostic::error(span, message))
}

/// The sign, such as `#`, that stands before the number in an instruction that loads one.
fn immediate_mark(planner: Planner) -> String {
    let step = planner
        .loaders()
        .flat_map(|(_, loader)| &loader.steps)
        .find(|step| step.sources.iter().any(|source| matches!(source, Source::Immediate(..))));
    let before = step.and_then(|step| {
        step.rule.syntax.iter().tuple_windows().find_map(|pieces| match pieces {
            (SyntaxPiece::Text(text), SyntaxPiece::Operand(id))
                if matches!(step.sources[id.as_u32() as usize], Source::Immediate(..)) =>
            {
                Some(text)
            }
            _ => None,
        })
    });
    before
        .and_then(|text| text.chars().last())
        .filter(|mark| mark.is_ascii_punctuation() && *mark != ',')
        // A mark that may be left out can mean something else in a dialect.
        .filter(|&mark| planner.target.cpu.syntax.optional != Some(mark as u8))
        .into_iter()
        .collect()
}

/// A load's syntax without its mnemonic and its destination.
fn memory_operand(planner: Planner, base: &str) -> Option<String> {
    let is_plain = |load: &&Pattern| load.steps.len() == 1 && load.tree.children() == [Tree::Register(0)];
    let step = &planner
        .general_patterns(Operator::Load(planner.target.word_cell()))
        .map(|(_, load)| load)
        .find(is_plain)?
        .steps[0];
    let spell = |piece: &SyntaxPiece| match piece {
        SyntaxPiece::Text(text) => text.clone(),
        SyntaxPiece::Operand(id) => match step.sources[id.as_u32() as usize] {
            Source::Operand(0) => base.to_owned(),
            Source::Number(value) => value.to_string(),
            Source::Fixed(register) => planner.target.name_of(register).to_owned(),
            _ => String::new(),
        },
    };
    let line: String = step.rule.syntax.iter().map(spell).collect();
    Some(line.split_once(' ')?.1.trim_matches([' ', ',']).to_owned())
}
