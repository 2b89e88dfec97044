//! What the assembler and linker need beyond the instructions: syntax, operators, ELF and relocations.

use cranelift_entity::PrimaryMap;
use isacc_source::Diagnostic;

use super::formula::Use;
use super::lexer::Kind;
use super::names::{Meaning, Scope};
use super::{Parser, Result, error};
use crate::{
    Attribute, Attributes, Elf, Formula, NamedRelocation, Operand, OperandId, OperandKind, Operator, Patch, Piece,
    RelocationKind,
};

/// The kinds that an operator can ask for come first.
const KINDS: [(&str, RelocationKind); 7] = [
    ("got", RelocationKind::Table),
    ("got_offset", RelocationKind::TableOffset),
    ("thread", RelocationKind::Thread),
    ("thread_got", RelocationKind::ThreadTable),
    ("jump", RelocationKind::Jump),
    ("added", RelocationKind::Added),
    ("subtracted", RelocationKind::Subtracted),
];

/// The scope of a formula of one variable.
fn variable(name: &str) -> Scope {
    Scope::default().with(&name.into(), Meaning::Operand(OperandId::FIRST, OperandKind::Number))
}

impl Parser<'_> {
    /// A string that the assembler looks for in source text.
    pub fn marker(&mut self) -> Result<String> {
        let start = self.peek().span;
        match self.string()? {
            text if text.is_empty() || text.contains(char::is_whitespace) => {
                error(self.since(start), "this must not be empty or hold spaces")
            }
            text => Ok(text),
        }
    }

    pub fn punctuation(&mut self) -> Result<u8> {
        let start = self.peek().span;
        match self.string()?.as_bytes() {
            &[mark] if mark.is_ascii_punctuation() => Ok(mark),
            _ => error(self.since(start), "this must be one punctuation mark"),
        }
    }

    pub fn library_setting(&mut self) -> Result<()> {
        let (is_headers, paths) = (self.choice(&[("headers", true), ("assembly", false)])?, self.list(Self::path)?);
        if is_headers { &mut self.cpu.library.headers } else { &mut self.cpu.library.assembly }.extend(paths);
        Ok(())
    }

    pub fn syntax_setting(&mut self) -> Result<()> {
        match self.keyword(&[
            "comment",
            "separator",
            "optional",
            "align",
            "word",
            "leading_zero",
            "pad_sections",
            "align_literals",
            "pool_per_section",
            "fill",
            "ignore",
            "preamble",
            "dialect",
        ])? {
            "comment" => self.cpu.syntax.comments = self.list(Self::marker)?,
            "separator" => self.cpu.syntax.separator = Some(self.marker()?),
            "optional" => self.cpu.syntax.optional = Some(self.punctuation()?),
            "align" => self.cpu.syntax.align_is_exponent = self.choice(&[("units", false), ("exponent", true)])?,
            "word" => self.cpu.syntax.word = self.number("the width of `.word`", 1..=64)?,
            "leading_zero" => {
                self.cpu.syntax.leading_zero_is_octal = self.choice(&[("octal", true), ("decimal", false)])?
            }
            "align_literals" => self.cpu.syntax.aligns_literals = true,
            "pool_per_section" => self.cpu.syntax.has_pool_per_section = true,
            "pad_sections" => self.cpu.syntax.pads_sections = true,
            "fill" => self.cpu.syntax.fill = self.list(Self::string)?,
            "ignore" => {
                let directives = self.list(Self::string)?;
                self.cpu.syntax.ignored.extend(directives);
            }
            "preamble" => self.cpu.syntax.preamble = self.list(Self::string)?,
            _ => self.cpu.syntax.dialect = self.any_dialect()?,
        }
        Ok(())
    }

    fn relocation_kind(&mut self, kinds: &[(&str, RelocationKind)]) -> RelocationKind {
        kinds.iter().find(|(word, _)| self.eat(word)).map(|&(_, kind)| kind).unwrap_or_default()
    }

    pub fn operator(&mut self) -> Result<()> {
        let start = self.peek().span;
        let name = self.marker()?;
        if self.cpu.syntax.operators.iter().any(|operator| operator.name == name) {
            return error(self.since(start), format!("there is already an operator `{name}`"));
        }
        self.expect("(")?;
        let scope = variable(&self.name("the name of a parameter")?.text);
        self.expect(")")?;
        let (kind, is_suffix) = (self.relocation_kind(&KINDS[..4]), self.eat("suffix"));
        let (paired, greedy) = (self.eat("paired"), self.eat("greedy"));
        self.expect("=")?;
        let term = self.term()?;
        let formula = self.formula(&term, &scope, Use::Operator)?;
        self.cpu.syntax.operators.push(Operator { name, formula, paired, greedy, kind, is_suffix });
        Ok(())
    }

    pub fn option(&mut self) -> Result<()> {
        let name = self.name("the name of an option")?;
        self.expect("=")?;
        let is_on = self.number("an option", 0..=1)? == 1;
        self.cpu.syntax.options.push((name.text.to_string(), is_on));
        self.declare(&name, Meaning::Option(self.cpu.syntax.options.len() - 1))
    }

    pub fn elf_setting(&mut self) -> Result<()> {
        match self.keyword(&["machine", "flags", "attributes", "mapping", "name", "addends"])? {
            "addends" => self.cpu.elf.addends_in_place = self.choice(&[("explicit", false), ("in_place", true)])?,
            "machine" => self.cpu.elf.machine = self.number("the machine's number", 0..=u16::MAX)?,
            "attributes" => self.cpu.elf.attributes = Some(self.attributes()?),
            "mapping" => self.cpu.elf.code_mark = Some(self.code_mark()?),
            "flags" => self.cpu.elf.flags = self.number("the flags", 0..=u32::MAX)?,
            _ => self.cpu.elf.name = self.string()?,
        }
        Ok(())
    }

    fn attributes(&mut self) -> Result<Attributes> {
        let (section, kind) = (self.marker()?, self.number("the section's type", 0..=u32::MAX)?);
        let mut attributes = Attributes { section, kind, vendor: self.marker()?, values: Vec::new() };
        self.block(|parser| {
            let tag = parser.number("the attribute's tag", 0..=u32::MAX)?;
            parser.expect("=")?;
            let value = match parser.peek().kind {
                Kind::Quote => Attribute::Text(parser.string()?),
                _ => Attribute::Number(parser.number("the attribute's value", 0..=u32::MAX)?),
            };
            attributes.values.push((tag, value));
            Ok(())
        })?;
        Ok(attributes)
    }

    fn code_mark(&mut self) -> Result<String> {
        let start = self.peek().span;
        match self.marker()? {
            name if Elf::is_mark(&name) && name != Elf::DATA_MARK => Ok(name),
            _ => error(self.since(start), format!("this must start with `$`, and `{}` marks data", Elf::DATA_MARK)),
        }
    }

    pub fn relocation(&mut self) -> Result<()> {
        let name = self.name("the name of the relocation")?;
        self.require_machine(name.span)?;
        let number = self.number("the relocation's number", 0..=u32::MAX)?;
        self.spend(self.cpu.elf.relocations.len(), name.span)?;
        if let Some(earlier) =
            self.cpu.elf.relocations.iter().find(|known| known.number == number || *known.name == *name.text)
        {
            let problem = Diagnostic::error(name.span, "another relocation has this name or number");
            return Err(problem.note_at(earlier.span, "it is declared here"));
        }
        let kind = self.relocation_kind(&KINDS);
        let addend = if self.eat("addend") { self.number("the addend", i64::MIN..=i64::MAX)? } else { 0 };
        let paired = self.eat("paired").then(|| self.relocation_number()).transpose()?;
        let mut patch = self.eat_continued("=").then(|| self.patch()).transpose()?;
        let required = patch.as_ref().map(|patch| patch.0.words.clone()).unwrap_or_default();
        for piece in patch.iter_mut().flat_map(|patch| &mut patch.0.words).flatten() {
            if let Piece::Fixed { width, .. } = *piece {
                *piece = Piece::Ignored { width };
            }
        }
        self.cpu.elf.relocations.push(NamedRelocation {
            name: name.text.to_string(),
            number,
            kind,
            addend,
            paired,
            patch,
            required,
            span: name.span,
        });
        Ok(())
    }

    fn relocation_number(&mut self) -> Result<u32> {
        let (name, known) = (self.name("the name of a relocation")?, &self.cpu.elf.relocations);
        known.iter().find(|known| *known.name == *name.text).map(|known| known.number).ok_or_else(|| {
            let problem = Diagnostic::error(name.span, format!("unknown relocation `{}`", name.text));
            problem.suggest(&name.text, known.iter().map(|known| known.name.as_str()))
        })
    }

    fn patch(&mut self) -> Result<Patch> {
        let start = self.peek().span;
        let operands = PrimaryMap::from_iter([Operand::plain("value".into(), OperandKind::Number)]);
        let written = self.bits()?;
        let (layout, span) = (self.lay_out(&written, &operands, &variable("value"), true)?, self.since(start));
        self.check_units(&layout, &[self.cpu.code_memory().unit, self.cpu.data_memory().unit], span)?;
        let encoding = layout.encoding;
        if encoding.fields.is_empty() {
            error(span, "a relocation places `value`, and marks all other bits with `_`")
        } else if encoding.fields[0].formula.any(&|part| *part == Formula::Next) {
            error(span, "`next` is known only in an instruction; use `pc` and a length")
        } else {
            Ok(Patch(encoding))
        }
    }
}
