//! The `debugger` block: how DWARF numbers the registers, and how GDB expects them.

use super::{Parser, Result, error};
use crate::{Gdb, Shown};

impl Parser<'_> {
    pub fn debugger_setting(&mut self) -> Result<()> {
        let start = self.peek().span;
        if self.keyword(&["dwarf", "gdb"])? == "dwarf" {
            let first: u16 = self.number("the first register's number", 0..=0x7FFF)?;
            self.expect("=")?;
            let numbered = self.list(Self::shown)?.concat().into_iter().zip(first..u16::MAX);
            self.cpu.debugger.numbers.extend(numbered);
            return Ok(());
        }
        let architecture = self.string()?;
        self.expect("=")?;
        let words = self.list(Self::gdb_words)?.concat();
        if words.iter().any(|word| !word.iter().map(|&piece| self.cpu.width_of(piece)).sum::<u32>().is_multiple_of(8)) {
            return error(self.since(start), "each of GDB's registers must be a whole number of bytes");
        }
        self.cpu.debugger.gdb = Some(Gdb { architecture, words });
        Ok(())
    }

    /// `pc`, `_:N`, a register, or a range of them.
    fn shown(&mut self) -> Result<Vec<Shown>> {
        if self.eat("pc") {
            return Ok(vec![Shown::Pc]);
        }
        if self.eat("_") {
            self.expect(":")?;
            let width = self.advance();
            return match width.text.parse() {
                Ok(width @ 1..=4096) => Ok(vec![Shown::Zeros(width)]),
                _ => error(width.span, "expected a number of bits, up to 4096"),
            };
        }
        self.register_range()?.iter().map(|name| Ok(Shown::Register(self.resolve_register(name)?.0))).collect()
    }

    /// A range, which is a word for each register, or the pieces of one word.
    fn gdb_words(&mut self) -> Result<Vec<Vec<Shown>>> {
        let mut pieces = self.shown()?;
        if pieces.len() > 1 {
            return Ok(pieces.into_iter().map(|register| vec![register]).collect());
        }
        while !self.at_end_of_entry() && !self.peek().is(",") {
            pieces.extend(self.shown()?);
        }
        Ok(vec![pieces])
    }
}
