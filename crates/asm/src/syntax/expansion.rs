//! Writes operands that have been read into new lines: those of a pseudo-instruction, or a compiler's instruction.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use isacc_cpu::{Cpu, OperandId, OperandKind, Pseudo, RuleId, Spelling, SyntaxPiece};
use isacc_source::Span;
use smallvec::SmallVec;

use super::line::{Line, Pattern, Reading};
use super::parse::Splice;
use crate::cursor::{Cursor, Origin};
use crate::model::expression::{Expression, Operand};
use crate::model::step::Step;

pub enum Written<'a> {
    Text(&'a str),
    List(String),
    Value(&'a Operand),
    /// The bits of a float, which digits would not spell.
    Float(&'a Operand),
}

/// The operands of a pseudo-instruction, ready to be put into its lines.
pub struct Operands<'a> {
    pub written: SmallVec<[SmallVec<[Written<'a>; 1]>; 4]>,
    values: SmallVec<[&'a Operand; 4]>,
}

impl<'a> Operands<'a> {
    pub fn new(cpu: &'a Cpu, pseudo: &Pseudo, reading: &'a Reading) -> Operands<'a> {
        let mut speller = Speller { cpu, choices: &reading.choices, operands: &reading.operands };
        let mut operands = Operands { written: SmallVec::new(), values: SmallVec::new() };
        for operand in pseudo.operands.values() {
            let mut written = SmallVec::new();
            let value = speller.operands.first().filter(|_| !matches!(operand.kind, OperandKind::Form(_)));
            operands
                .values
                .push(value.unwrap_or(&const { Operand { value: Expression::Number(0), span: Span::NONE } }));
            speller.spell(operand, &mut written);
            operands.written.push(written);
        }
        operands
    }

    pub fn value(&self, id: OperandId) -> &'a Operand {
        self.values[id.index()]
    }
}

/// Writes a reading out again, consuming it from the front.
struct Speller<'a> {
    cpu: &'a Cpu,
    choices: &'a [RuleId],
    operands: &'a [Operand],
}

impl<'a> Speller<'a> {
    fn spell_all(&mut self, pattern: Pattern<'a>, written: &mut SmallVec<[Written<'a>; 1]>) {
        for piece in pattern.syntax {
            match piece {
                SyntaxPiece::Text(text) => written.push(Written::Text(text)),
                SyntaxPiece::Operand(id) => self.spell(&pattern.operands[*id], written),
            }
        }
    }

    fn spell(&mut self, declared: &isacc_cpu::Operand, written: &mut SmallVec<[Written<'a>; 1]>) {
        let kind = declared.kind;
        if let OperandKind::Form(_) = kind {
            let Some(&alternative) = self.choices.split_off_first() else { return };
            self.spell_all(Pattern::of(self.cpu, Spelling::Instruction(alternative)), written);
        } else if let Some(operand) = self.operands.split_off_first() {
            let register = |file| self.cpu.files[file].numbered(operand.value.number()? as u32);
            written.push(match kind {
                OperandKind::Register(file) if let Some(member) = register(file) => Written::Text(&member.names[0]),
                OperandKind::List(list)
                    if let Some(text) = operand.value.number().and_then(|value| list.print(self.cpu, value)) =>
                {
                    Written::List(text)
                }
                _ if declared.is_float => Written::Float(operand),
                _ => Written::Value(operand),
            });
        }
    }
}

/// A line, as it is put together.
pub struct Expansion {
    /// The pseudo-instruction's address, as seen from this line.
    first_line: Expression,
    pub text: String,
    splices: SmallVec<[Splice; 2]>,
}

impl Expansion {
    pub fn new(first_line: Expression) -> Expansion {
        Expansion { first_line, text: String::with_capacity(48), splices: SmallVec::new() }
    }

    /// The text of a compiler's instruction.
    pub fn of_step(cpu: &Cpu, step: &Step) -> Expansion {
        let mut line = Expansion::new(Expression::Here);
        let mut speller = Speller { cpu, choices: &[], operands: &step.operands };
        let mut written = SmallVec::with_capacity(step.rule.syntax.len());
        speller.spell_all(Pattern { syntax: &step.rule.syntax, operands: &step.rule.operands }, &mut written);
        for part in &written {
            match part {
                Written::Value(Operand { value: Expression::Number(number), .. }) => {
                    let _ = write!(line.text, "{number}");
                }
                _ => line.push(part),
            }
        }
        line
    }

    /// The line to match, whose mistakes are reported at `span`.
    pub fn line(&self, span: Span) -> Line<'_> {
        Line { cursor: Cursor::new(self.text.trim_end(), Origin::Made(span)), splices: &self.splices, names: None }
    }

    pub fn push(&mut self, part: &Written) {
        match part {
            Written::Text(text) => self.text += text,
            Written::List(text) => self.text += text,
            // Digits can complete a register's name or match a number in the syntax.
            Written::Value(Operand { value: Expression::Number(digits @ 0..256), .. }) => {
                let _ = write!(self.text, "{digits}");
            }
            Written::Value(Operand { value, span }) | Written::Float(Operand { value, span }) => {
                let operand = Operand { value: value.moved(&self.first_line), span: *span };
                Splice::append(operand, &mut self.text, &mut self.splices);
            }
        }
    }
}
