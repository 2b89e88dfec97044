//! Register lists: their type, their bits, and the loop over their members.

use isacc_bits::Resize;
use isacc_source::Span;

use super::lexer::{Kind, Token};
use super::names::{Meaning, Scope, check_count};
use super::tree::{Step, Term};
use super::{Parser, Result, error};
use crate::{Effect, Expression, List, OperandId, OperandKind, Piece, Statement};

impl Parser<'_> {
    /// `list FILE` or `run FILE`, if one comes next.
    pub fn list_type(&mut self) -> Result<Option<List>> {
        let is_run = self.peek().is("run");
        if !(is_run || self.peek().is("list")) || self.ahead(1).kind != Kind::Name {
            return Ok(None);
        }
        self.advance();
        let name = self.advance();
        let file = self.resolve_file(&name)?;
        self.check_nameable(file, name.span)?;
        if self.cpu.files[file].bits > 6 {
            return error(name.span, "the registers of a list must have numbers below 64");
        }
        Ok(Some(List { file, is_run }))
    }

    /// `first` or `count` among the bits of a run.
    pub fn part_of_run(&self, list: List, whole: Piece, name: &Token) -> Result<Piece> {
        let bits = self.cpu.files[list.file].bits;
        match (whole, &*name.text) {
            (Piece::Field { field, .. }, "first") if list.is_run => Ok(Piece::Field { field, low: 0, width: bits }),
            (Piece::Field { field, .. }, "count") if list.is_run => {
                Ok(Piece::Field { field, low: bits, width: bits + 1 })
            }
            _ => error(name.span, "a `run` has the parts `first` and `count`, and a `list` has none"),
        }
    }

    fn list_operand(&mut self, term: &Term, scope: &Scope) -> Result<(OperandId, List)> {
        match self.meaning(term, scope)? {
            Some(Meaning::Operand(operand, OperandKind::List(list))) => Ok((operand, list)),
            _ => error(term.span, "expected an operand that is a `list` or a `run` of registers"),
        }
    }

    /// `count(list)`, as wide as a word.
    pub fn count_of_list(&mut self, call: &Term, scope: &Scope) -> Result<Expression> {
        check_count(call, 1..=1)?;
        let (operand, list) = self.list_operand(&call.children[0], scope)?;
        Ok(list.count(&self.cpu, operand).resize(Resize::ZeroExtend, self.cpu.word))
    }

    /// The body once for each register of the file, under the condition that the list names it.
    pub fn each_member(
        &mut self,
        (variable, list, body): (&Token, &Term, &[Step]),
        scope: &Scope,
        effect: &mut Effect,
    ) -> Result<()> {
        let (operand, list) = self.list_operand(list, scope)?;
        for member in self.cpu.files[list.file].members.clone() {
            self.spend_on_rule(body.len() + 1, Span::NONE)?;
            let register = Meaning::Register(member.register, self.view_of(&member));
            let before = effect.statements.len();
            self.run(body, &scope.with(&variable.text, register), effect)?;
            let then = effect.statements.split_off(before);
            Statement::push_if(&mut effect.statements, list.holds(&self.cpu, operand, member.number), then, Vec::new());
        }
        Ok(())
    }
}
