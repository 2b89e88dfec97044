//! What the matcher is given, a line and a pattern, and the reading that it finds.

use cranelift_entity::PrimaryMap;
use isacc_cpu::{Cpu, OperandId, RuleId, Spelling, SyntaxPiece};
use smallvec::SmallVec;

use super::names::Names;
use super::parse::Splice;
use crate::cursor::Cursor;
use crate::model::expression::Operand;

/// The text of an instruction or a form's alternative, with its operands.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    pub syntax: &'a [SyntaxPiece],
    pub operands: &'a PrimaryMap<OperandId, isacc_cpu::Operand>,
}

impl<'a> Pattern<'a> {
    pub fn of(cpu: &'a Cpu, spelling: Spelling) -> Pattern<'a> {
        let (syntax, operands) = cpu.syntax_of(spelling);
        Pattern { syntax, operands }
    }
}

/// A line to be matched.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub cursor: Cursor<'a>,
    pub splices: &'a [Splice],
    /// Present for a line in the game's dialect, which has its own names and no expressions.
    pub names: Option<&'a Names>,
}

impl<'a> Line<'a> {
    pub fn plain(cursor: Cursor<'a>) -> Line<'a> {
        Line { cursor, splices: &[], names: None }
    }

    /// Whether its text is all that there is to it.
    pub fn is_plain(&self) -> bool {
        self.splices.is_empty() && self.names.is_none()
    }
}

/// One way to read a line.
#[derive(Clone, Default)]
pub struct Reading {
    /// The alternative of each form, in preorder.
    pub choices: SmallVec<[RuleId; 8]>,
    /// The operands that are not forms, in the order of the syntax.
    pub operands: SmallVec<[Operand; 4]>,
    /// Where each expression starts.
    pub expressions: SmallVec<[usize; 2]>,
}
