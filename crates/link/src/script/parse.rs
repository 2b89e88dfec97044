//! Parses the commands of a script, by recursive descent. It stops at the first mistake.

use std::path::Path;

use isacc_bits::Width;
use isacc_object::SectionKind;
use isacc_source::{Diagnostic, File, Sources};

use super::expression::{Expression, ExpressionParser, assignment_sign};
use super::pattern::Selector;
use super::scanner::Scanner;
use super::{Assignment, Fill, Name, OutputRule, Region, Script, ScriptInput, SegmentRule, Statement};

/// Counted over the whole script, which also bounds their nesting.
const MOST_INCLUDES: usize = 100;

const DATA: [(&str, Width); 5] = [("BYTE", 8), ("SHORT", 16), ("LONG", 32), ("QUAD", 64), ("SQUAD", 64)];

const SECTION_TYPES: [(&str, Option<SectionKind>); 6] = [
    ("NOLOAD", Some(SectionKind::Zeroed)),
    ("COPY", Some(SectionKind::Unloaded)),
    ("INFO", Some(SectionKind::Unloaded)),
    ("DSECT", Some(SectionKind::Unloaded)),
    ("OVERLAY", Some(SectionKind::Unloaded)),
    ("READONLY", None),
];

const SEGMENT_KINDS: [(&str, u64); 8] = [
    ("PT_NULL", 0),
    ("PT_LOAD", 1),
    ("PT_DYNAMIC", 2),
    ("PT_INTERP", 3),
    ("PT_NOTE", 4),
    ("PT_PHDR", 6),
    ("PT_TLS", 7),
    ("PT_GNU_STACK", 0x6474_E551),
];

const UNSUPPORTED: [&str; 9] = [
    "OVERLAY",
    "INSERT",
    "VERSION",
    "NOCROSSREFS",
    "NOCROSSREFS_TO",
    "ONLY_IF_RO",
    "ONLY_IF_RW",
    "INPUT_SECTION_FLAGS",
    "LD_FEATURE",
];

const COMMANDS: [&str; 14] = [
    "ENTRY",
    "MEMORY",
    "SECTIONS",
    "PHDRS",
    "INCLUDE",
    "INPUT",
    "GROUP",
    "STARTUP",
    "EXTERN",
    "SEARCH_DIR",
    "REGION_ALIAS",
    "OUTPUT_FORMAT",
    "OUTPUT_ARCH",
    "PROVIDE",
];

/// The kind of block that is being read.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Top,
    Memory,
    Segments,
    Sections,
    Output,
}

type Parsed<T = ()> = Result<T, Diagnostic>;

pub fn parse(script: &mut Script, sources: &Sources, file: &File) -> Parsed {
    let mut statements = Vec::new();
    Parser { script, sources, scanner: Scanner::new(file), includes: &mut 0 }.file(Context::Top, &mut statements)?;
    script.statements.append(&mut statements);
    Ok(())
}

struct Parser<'a> {
    script: &'a mut Script,
    sources: &'a Sources,
    scanner: Scanner<'a>,
    includes: &'a mut usize,
}

impl<'a> Parser<'a> {
    fn file(&mut self, context: Context, statements: &mut Vec<Statement>) -> Parsed {
        while !self.scanner.rest().is_empty() {
            self.item(context, statements)?;
        }
        Ok(())
    }

    fn block(&mut self, context: Context, statements: &mut Vec<Statement>) -> Parsed {
        self.scanner.expect("{")?;
        while !self.scanner.eat("}") {
            self.item(context, statements)?;
        }
        Ok(())
    }

    fn item(&mut self, context: Context, statements: &mut Vec<Statement>) -> Parsed {
        if self.scanner.eat(";") || self.scanner.eat(",") {
            return Ok(());
        }
        if self.scanner.keyword("INCLUDE") {
            return self.include(context, statements);
        }
        self.refuse_unsupported()?;
        match context {
            Context::Memory => self.region(),
            Context::Segments => self.segment(),
            _ if self.scanner.call("ENTRY") => self.last_word().map(|name| self.script.entry = Some(name.text)),
            _ if let Some(statement) = self.assignment_or_check()? => {
                statements.push(statement);
                Ok(())
            }
            Context::Top => self.command(statements),
            Context::Sections => self.output_section().map(|rule| statements.push(Statement::Output(Box::new(rule)))),
            Context::Output => self.output_item().map(|item| statements.extend(item)),
        }
    }

    fn refuse_unsupported(&mut self) -> Parsed {
        let span = self.scanner.span();
        match UNSUPPORTED.iter().find(|keyword| self.scanner.keyword(keyword)) {
            Some(keyword) => Err(Diagnostic::error(span, format!("`{keyword}` is not supported in linker scripts"))),
            None => Ok(()),
        }
    }

    fn include(&mut self, context: Context, statements: &mut Vec<Statement>) -> Parsed {
        let name = self.scanner.pattern("a file name")?;
        *self.includes += 1;
        if *self.includes > MOST_INCLUDES {
            return Err(Diagnostic::error(name.span, format!("a script may include at most {MOST_INCLUDES} files")));
        }
        let file = self.script.find(self.sources, Path::new(&name.text), name.span)?;
        let scanner = Scanner::new(&file);
        Parser { script: self.script, sources: self.sources, scanner, includes: self.includes }
            .file(context, statements)
    }

    fn expressions(&mut self) -> ExpressionParser<'a, '_> {
        ExpressionParser::new(&mut self.scanner, &mut self.script.read_symbols)
    }

    /// `KEYWORD(expression)`, if that comes next.
    fn attribute(&mut self, keyword: &str) -> Parsed<Option<Expression>> {
        self.scanner.call(keyword).then(|| self.expressions().before(")")).transpose()
    }

    /// The words of a list, up to its `)`.
    fn words(&mut self) -> Parsed<Vec<Name>> {
        let (mut words, mut open) = (Vec::new(), 1);
        while open > 0 {
            if self.scanner.eat(")") {
                open -= 1;
            } else if self.scanner.call("AS_NEEDED") {
                open += 1;
            } else if !self.scanner.eat(",") {
                words.push(self.scanner.pattern("a name or `)`")?);
            }
        }
        Ok(words)
    }

    fn last_word(&mut self) -> Parsed<Name> {
        let word = self.scanner.pattern("a name")?;
        self.scanner.expect(")").map(|()| word)
    }

    fn command(&mut self, statements: &mut Vec<Statement>) -> Parsed {
        let command = self.scanner.symbol().ok_or_else(|| self.scanner.expected("a command"))?;
        match command.text.as_str() {
            "MEMORY" => return self.block(Context::Memory, statements),
            "PHDRS" => return self.block(Context::Segments, statements),
            "SECTIONS" => {
                self.script.has_sections = true;
                return self.block(Context::Sections, statements);
            }
            // Common symbols always get room.
            "FORCE_COMMON_ALLOCATION" => return Ok(()),
            text if COMMANDS.contains(&text) => self.scanner.expect("(")?,
            text => {
                let error = Diagnostic::error(command.span, format!("`{text}` is not a command of linker scripts"));
                return Err(error.suggest(text, COMMANDS));
            }
        }
        let words = self.words()?;
        let texts = words.iter().map(|word| word.text.clone());
        match (command.text.as_str(), &words[..]) {
            ("INPUT" | "GROUP", _) => self.script.inputs.extend(texts.map(ScriptInput::Listed)),
            ("STARTUP", _) => self.script.inputs.extend(texts.map(ScriptInput::First)),
            ("EXTERN", _) => self.script.required.extend(texts),
            ("SEARCH_DIR", [directory]) => self.script.directories.push(directory.text.clone().into()),
            ("REGION_ALIAS", [alias, region]) => self.script.aliases.push((alias.text.clone(), region.text.clone())),
            ("OUTPUT_FORMAT", [name] | [name, _, _]) => self.script.format = Some((name.text.clone(), name.span)),
            // The target says which it is.
            ("OUTPUT_ARCH", [_]) => {}
            (text, _) => {
                return Err(Diagnostic::error(command.span, format!("`{text}` has the wrong number of arguments")));
            }
        }
        Ok(())
    }

    fn assignment_or_check(&mut self) -> Parsed<Option<Statement>> {
        if { self.scanner }.call("ASSERT") {
            return self.expressions().term().map(|check| Some(Statement::Check(check)));
        }
        let wrapper = ["PROVIDE", "PROVIDE_HIDDEN", "HIDDEN"].into_iter().find(|name| self.scanner.call(name));
        let Some((name, operator)) =
            self.scanner.attempt(|scanner| Some((scanner.symbol()?, assignment_sign(scanner)?)))
        else {
            return if wrapper.is_some() { Err(self.scanner.expected("an assignment")) } else { Ok(None) };
        };
        let mut value = self.expressions().expression()?;
        if wrapper.is_some() || !self.scanner.eat(",") {
            self.scanner.expect(if wrapper.is_some() { ")" } else { ";" })?;
        }
        let (span, symbol) = (name.span, Some(name.text.clone()).filter(|text| text != "."));
        if let Some(operator) = operator {
            let old = if symbol.is_some() { Expression::Symbol(name) } else { Expression::Dot(span) };
            value = Expression::binary(operator, old, value, span);
        }
        let provided = wrapper.is_some_and(|name| name.starts_with("PROVIDE"));
        let hidden = wrapper.is_some_and(|name| name.ends_with("HIDDEN"));
        Ok(Some(Statement::Assign(Assignment { symbol, value, provided, hidden, span })))
    }

    fn region(&mut self) -> Parsed {
        let name = self.scanner.name("a memory region or `}`")?;
        if self.script.regions.iter().any(|region| region.name.text == name.text) {
            return Err(Diagnostic::error(name.span, format!("the region `{}` is declared twice", name.text)));
        }
        let letters = if self.scanner.eat("(") { self.words()? } else { Vec::new() };
        if let Some(wrong) = letters.iter().find(|word| word.text.contains(|c| !"rwxailRWXAIL!".contains(c))) {
            return Err(Diagnostic::error(
                wrong.span,
                "the attributes of a region are `r`, `w`, `x`, `a`, `i`, `l` and `!`",
            ));
        }
        self.scanner.expect(":")?;
        let origin = self.region_value(["ORIGIN", "org", "o"])?;
        self.scanner.eat(",");
        let length = self.region_value(["LENGTH", "len", "l"])?;
        let attributes = letters.iter().map(|word| word.text.to_ascii_lowercase()).collect();
        self.script.regions.push(Region { name, attributes, origin, length });
        Ok(())
    }

    fn region_value(&mut self, spellings: [&str; 3]) -> Parsed<Expression> {
        if !spellings.iter().any(|keyword| self.scanner.keyword(keyword)) {
            return Err(self.scanner.expected(&format!("`{}`", spellings[0])));
        }
        self.scanner.expect("=")?;
        self.expressions().expression()
    }

    fn segment(&mut self) -> Parsed {
        let name = self.scanner.name("a program header or `}`")?.text;
        let kind = match SEGMENT_KINDS.iter().find(|(keyword, _)| self.scanner.keyword(keyword)) {
            Some(&(_, kind)) => Expression::Number(kind),
            None => self.expressions().expression()?,
        };
        // Nothing that isacc runs reads its own headers, so they are never loaded.
        while self.scanner.keyword("FILEHDR") || self.scanner.keyword("PHDRS") {}
        let flags = self.attribute("FLAGS")?;
        self.script.segments.push(SegmentRule { name, kind, flags });
        self.scanner.expect(";")
    }

    fn section_type(&mut self) -> Option<Option<SectionKind>> {
        self.scanner.attempt(|scanner| {
            let kind = scanner.eat("(").then(|| SECTION_TYPES.iter().find(|(name, _)| scanner.keyword(name)))?;
            scanner.eat(")").then_some(kind.and_then(|known| known.1))
        })
    }

    fn output_section(&mut self) -> Parsed<OutputRule> {
        let Name { text, span } = self.scanner.name("an output section, an assignment or `}`")?;
        let mut rule = OutputRule { name: text, span, ..OutputRule::default() };
        let mut kind = self.section_type();
        if kind.is_none() && !self.scanner.rest().starts_with([':', '{']) {
            rule.address = Some(self.expressions().expression()?);
            kind = self.section_type();
        }
        rule.kind = kind.flatten();
        self.scanner.expect(":")?;
        rule.load_address = self.attribute("AT")?;
        rule.alignment = self.attribute("ALIGN")?;
        rule.pads_load_address = self.scanner.keyword("ALIGN_WITH_INPUT");
        rule.piece_alignment = self.attribute("SUBALIGN")?;
        self.refuse_unsupported()?;
        self.block(Context::Output, &mut rule.body)?;
        if self.scanner.eat(">") {
            rule.region = Some(self.scanner.name("a memory region")?);
        }
        if self.scanner.attempt(|scanner| (scanner.keyword("AT") && scanner.eat(">")).then_some(())).is_some() {
            rule.load_region = Some(self.scanner.name("a memory region")?);
        }
        while self.scanner.eat(":") {
            rule.segments.push(self.scanner.name("a program header")?);
        }
        rule.fill = self.scanner.eat("=").then(|| self.fill()).transpose()?;
        Ok(rule)
    }

    fn fill(&mut self) -> Parsed<Fill> {
        let bytes = self.scanner.attempt(|scanner| {
            let word = scanner.symbol()?.text.to_ascii_lowercase();
            let digits: Vec<u32> =
                word.strip_prefix("0x")?.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
            let ends = !scanner.rest().starts_with(['+', '-', '*', '|', '&', '<', '^']) && !digits.is_empty();
            ends.then(|| {
                digits
                    .rchunks(2)
                    .rev()
                    .map(|pair| pair.iter().fold(0, |byte, &digit| byte << 4 | digit as u8))
                    .collect()
            })
        });
        bytes.map_or_else(|| self.expressions().expression().map(Fill::Value), |bytes| Ok(Fill::Bytes(bytes)))
    }

    fn output_item(&mut self) -> Parsed<Option<Statement>> {
        if let Some(&(_, width)) = DATA.iter().find(|(name, _)| self.scanner.call(name)) {
            return Ok(Some(Statement::Data(width, self.expressions().before(")")?)));
        }
        if self.scanner.call("FILL") {
            let fill = self.fill()?;
            return self.scanner.expect(")").map(|()| Some(Statement::Fill(fill)));
        }
        let selector = Selector::parse(&mut self.scanner)?;
        // This means nothing for ELF.
        if selector.file.text == "CONSTRUCTORS" {
            return Ok(None);
        }
        self.script.inputs.extend(selector.plain_file().map(|file| ScriptInput::Selected(file.into())));
        Ok(Some(Statement::Inputs(selector)))
    }
}
