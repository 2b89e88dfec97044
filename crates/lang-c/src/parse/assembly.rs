//! The syntax of `asm` statements.

use super::{Parser, Word};
use crate::check::{AssemblyOperand, AssemblyText, Checked};
use crate::tree::Statement;

impl Parser<'_, '_> {
    pub(super) fn assembly_statement(&mut self) -> Checked<Statement> {
        let mut text = AssemblyText { span: self.advance().span, ..AssemblyText::default() };
        while matches!(self.word(), Word::Volatile | Word::Inline | Word::Const) {
            text.volatile |= self.at(Word::Volatile);
            self.advance();
        }
        if self.at(Word::Goto) {
            return self.check.fail(self.span(), "`asm goto` is not supported");
        }
        self.parenthesized(|parser| {
            (text.template, text.is_extended) = (parser.text()?, parser.at(Word::Colon));
            text.outputs = parser.assembly_section(Self::assembly_operand)?;
            text.inputs = parser.assembly_section(Self::assembly_operand)?;
            text.clobbers = parser.assembly_section(Self::text)?;
            Ok(())
        })?;
        let statement = self.check.assembly(&text)?;
        self.expect(Word::Semicolon).map(|_| statement)
    }

    fn assembly_section<T>(&mut self, item: fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        let mut more = self.eat(Word::Colon) && !self.at(Word::Colon) && !self.at(Word::CloseParenthesis);
        while more {
            items.push(item(self)?);
            more = self.eat(Word::Comma);
        }
        Ok(items)
    }

    fn assembly_operand(&mut self) -> Checked<AssemblyOperand> {
        let mut name = None;
        if self.eat(Word::OpenBracket) {
            name = Some(self.identifier()?.0);
            self.expect(Word::CloseBracket)?;
        }
        let span = self.span();
        Ok(AssemblyOperand { name, constraint: self.text()?, expression: self.parenthesized(Self::expression)?, span })
    }
}
