//! The `table` item, and the types of number operands.

use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::formula::Use;
use super::names::{Meaning, Scope};
use super::stream::check_distinct;
use super::{Parser, Result, error, limit};
use crate::{Formula, OperandId, OperandKind, Signedness, Size, Table};

impl Parser<'_> {
    /// A type such as `s12` or `f32`, if one comes next, and whether it is a float's.
    pub fn number_type(&mut self) -> Result<Option<(Size, bool)>> {
        let span = self.peek().span;
        if let Some((_, width)) = [("f32", 32), ("f64", 64)].into_iter().find(|(name, _)| self.eat(name)) {
            return Ok(Some((Size { signedness: Signedness::Unsigned, width }, true)));
        }
        let Some(size) = self.size()? else { return Ok(None) };
        match self.size_of(&size, &Scope::default(), Signedness::Either, 64)? {
            Size { width: 0, .. } => error(span, "a number operand has from 1 to 64 bits"),
            size => Ok(Some((size, false))),
        }
    }

    pub fn table(&mut self) -> Result<()> {
        let name = self.name("the name of the table")?;
        self.expect(":")?;
        let Some((size, is_float)) = self.number_type()? else {
            return self.expected("the type of its values, such as `i32` or `f64`");
        };
        let parts = self.parenthesized(|parser| {
            let part = parser.name("the name of a part of the code")?;
            parser.expect(":")?;
            Ok((part, parser.number("the width of a part", 1..=Table::WIDEST_CODE)?))
        })?;
        check_distinct(parts.iter().map(|(part, _)| part))?;
        let widths: Vec<_> = parts.iter().map(|&(_, width)| width).collect();
        if !(1..=Table::WIDEST_CODE).contains(&widths.iter().sum()) {
            return error(name.span, format!("the code of a table has from 1 to {} bits", Table::WIDEST_CODE));
        }
        let scope = parts.iter().enumerate().fold(Scope::default(), |scope, (index, (part, _))| {
            scope.with(&part.text, Meaning::Operand(OperandId::new(index), OperandKind::Number))
        });
        let formula = |parser: &mut Self| parser.term().and_then(|term| parser.formula(&term, &scope, Use::Operator));
        let condition = if self.eat_continued("when") { formula(self)? } else { Formula::Constant(1) };
        self.expect_continued("=")?;
        let Some(table) = Table::new(name.text.to_string(), size, widths, &condition, &formula(self)?) else {
            return error(name.span, "the values of a table cannot depend on `pc`");
        };
        self.spend(table.work() / limit::STEPS_IN_A_TOKEN, name.span)?;
        self.declare(&name, Meaning::Table(Arc::new(table), is_float))
    }
}
