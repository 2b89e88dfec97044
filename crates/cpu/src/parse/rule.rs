//! Instructions and pseudo-instructions, and the syntax that they and the alternatives of forms start with.

use cranelift_entity::PrimaryMap;
use isacc_bits::Width;
use isacc_source::{Diagnostic, Span};

use super::formula::Use;
use super::names::{Meaning, Scope};
use super::stream::Segment;
use super::{Parser, Result, error, limit};
use crate::{
    Effect, Encoding, Formula, LinePiece, Operand, OperandId, OperandKind, Pseudo, Rule, Spelling, SyntaxPiece,
};

/// What the users of a form need to know about it.
#[derive(Default)]
pub struct FormShape {
    /// The widths that each part can have.
    pub widths: Vec<Vec<Width>>,
    pub value: Option<Width>,
    /// The most work that an alternative took, which bounds what splicing it in can add.
    pub work: usize,
    /// The most operands that an alternative can come to.
    pub operands: usize,
}

/// A syntax, and the operands that it declares.
pub struct Head {
    pub syntax: Vec<SyntaxPiece>,
    pub operands: PrimaryMap<OperandId, Operand>,
    pub spans: Vec<Span>,
    pub scope: Scope,
    /// The most operands that it can come to, counting those of its forms.
    pub size: usize,
    pub is_variant: bool,
    pub documentation: String,
    pub span: Span,
}

impl Head {
    pub fn into_rule(self, encoding: Encoding, effect: Option<Effect>, cycles: u32, delay: u32) -> Rule {
        let Head { syntax, operands, is_variant, documentation, span, .. } = self;
        Rule { syntax, operands, encoding, effect, cycles, delay, is_variant, documentation, ..Rule::empty(span) }
    }
}

impl From<Segment<OperandId>> for SyntaxPiece {
    fn from(segment: Segment<OperandId>) -> SyntaxPiece {
        match segment {
            Segment::Text(text) => SyntaxPiece::Text(text),
            Segment::Hole(operand) => SyntaxPiece::Operand(operand),
        }
    }
}

const KINDS: [(&str, OperandKind); 4] = [
    ("address", OperandKind::Address),
    ("number", OperandKind::Number),
    ("constant", OperandKind::Constant),
    ("symbol", OperandKind::Symbol),
];

impl Parser<'_> {
    pub fn head(&mut self, is_pseudo: bool) -> Result<Head> {
        let (start, documentation) = (self.peek().span, std::mem::take(&mut self.documentation));
        self.require_machine(start)?;
        self.last_spelt = None;
        let (mut operands, mut spans, mut scope, mut size) =
            (PrimaryMap::<_, Operand>::new(), Vec::new(), Scope::default(), 0);
        let segments = self.template(|parser| {
            let name = parser.name("the name of an operand")?;
            if !parser.eat(":") {
                let problem =
                    format!("`{0}` is not a loop variable; an operand needs a type, as in `{{{0}: u8}}`", name.text);
                return error(name.span, problem);
            }
            if operands.values().any(|operand| *operand.name == *name.text) {
                return error(name.span, format!("there is already an operand `{}`", name.text));
            }
            let operand = parser.operand(name.text.to_string(), is_pseudo)?;
            let kind = operand.kind;
            size += 1 + if let OperandKind::Form(form) = kind { parser.shapes[form].operands } else { 0 };
            if size > limit::OPERANDS {
                return error(
                    name.span,
                    format!("there may be at most {} operands, counting those of forms", limit::OPERANDS),
                );
            }
            let id = operands.push(operand);
            scope = scope.with(&name.text, Meaning::Operand(id, kind));
            spans.push(name.span);
            Ok(id)
        })?;
        self.rule_work = 0;
        let syntax = segments.into_iter().map(SyntaxPiece::from).collect();
        Ok(Head { syntax, operands, spans, scope, size, is_variant: false, documentation, span: self.since(start) })
    }

    fn operand(&mut self, name: String, is_pseudo: bool) -> Result<Operand> {
        let span = self.peek().span;
        if let Some(list) = self.list_type()? {
            return Ok(Operand::plain(name, OperandKind::List(list)));
        }
        let operand = match self.find(&self.peek().text, &Scope::default()) {
            Some(Meaning::File(file)) => {
                self.check_uniform(file, span)?;
                Operand::plain(name, OperandKind::Register(file))
            }
            Some(Meaning::Form(form)) => Operand::plain(name, OperandKind::Form(form)),
            Some(Meaning::Table(table, is_float)) => {
                Operand { name, kind: OperandKind::Sized(table.size), is_float, table: Some(table) }
            }
            _ if let Some((size, is_float)) = self.number_type()? => {
                return Ok(Operand { is_float, ..Operand::plain(name, OperandKind::Sized(size)) });
            }
            _ => return Ok(Operand::plain(name, self.operand_kind(is_pseudo)?)),
        };
        self.advance();
        Ok(operand)
    }

    fn operand_kind(&mut self, is_pseudo: bool) -> Result<OperandKind> {
        let span = self.peek().span;
        let name = self.name("the type of the operand")?.text;
        match KINDS.iter().find(|(word, _)| **word == *name) {
            Some((_, OperandKind::Constant | OperandKind::Symbol)) if !is_pseudo => {
                error(span, format!("only a pseudo-instruction can have a `{name}` operand"))
            }
            Some(&(_, kind)) => Ok(kind),
            None => Err(self.unknown("type", &name, span, &Scope::default(), &KINDS.map(|(word, _)| word)).note(
                "a type is a register file, a form, `address`, `number`, or a size such as `s12`, `u8` or `i16`",
            )),
        }
    }

    fn statement_head(&mut self, is_pseudo: bool) -> Result<Head> {
        let head = self.head(is_pseudo)?;
        let is_blank = |piece: &SyntaxPiece| matches!(piece, SyntaxPiece::Text(text) if text.trim().is_empty());
        if head.syntax.iter().all(is_blank) { error(head.span, "the syntax is empty") } else { Ok(head) }
    }

    pub fn cycles(&mut self) -> Result<u32> {
        self.number("the number of cycles", 0..=limit::CYCLES)
    }

    pub fn instruction(&mut self, is_variant: bool) -> Result<()> {
        let head = Head { is_variant, ..self.statement_head(false)? };
        if self.dialect.is_some() {
            return error(
                head.span,
                "an instruction is in every dialect; one can have `also`, `pseudo` and alternatives",
            );
        }
        self.expect_continued("=")?;
        let start = self.peek().span;
        let written = self.bits()?;
        let layout = self.lay_out(&written, &head.operands, &head.scope, false)?;
        self.check_operands(&layout, &head.spans)?;
        self.check_units(&layout, &[self.cpu.code_memory().unit], self.since(start))?;
        let (encoding, prefix) = (layout.encoding, layout.prefix);
        let (mut cycles, mut delay, mut given) = (self.default_cycles, 0, Vec::new());
        loop {
            if self.eat_once("cycles", &mut given)? {
                cycles = self.cycles()?;
            } else if self.continues_with("delay") && self.eat_once("delay", &mut given)? {
                delay = self.number("the delay", 0..=8)?;
            } else {
                break;
            }
        }
        let (has_effect, position) = (self.continues_with("{"), self.stream.position);
        let effect = has_effect.then(|| self.effect(&head.scope)).transpose()?;
        let rule = head.into_rule(encoding, effect.map(|(effect, _)| effect), cycles, delay);
        self.check_masks(&rule)?;
        let rule = self.cpu.rules.push(Rule { prefix, meaning: self.text_since(position), ..rule });
        self.spelt(Spelling::Instruction(rule));
        self.cpu.spellings.push(Spelling::Instruction(rule));
        Ok(())
    }

    /// Statements in braces, and the scope after them.
    pub fn effect(&mut self, scope: &Scope) -> Result<(Effect, Scope)> {
        let (steps, mut effect) = (self.steps()?, Effect::default());
        self.run(&steps, scope, &mut effect).map(|scope| (effect, scope))
    }

    pub fn pseudo(&mut self) -> Result<()> {
        let Head { syntax, operands, scope, documentation, span, .. } = self.statement_head(true)?;
        let mut condition = None;
        if self.eat_continued("when") {
            let term = self.term()?;
            condition = Some(self.formula(&term, &scope, Use::Pseudo)?);
        }
        self.expect_continued("=")?;
        let lines = self.list(|parser| parser.line(&scope))?;
        let pseudo = self.cpu.pseudos.push(Pseudo { syntax, operands, condition, lines, documentation, span });
        self.spelt(Spelling::Pseudo(pseudo));
        self.cpu.spellings.push(Spelling::Pseudo(pseudo));
        Ok(())
    }

    fn line(&mut self, scope: &Scope) -> Result<Vec<LinePiece>> {
        let segments = self.template(|parser| {
            let term = parser.term()?;
            Ok(match parser.meaning(&term, scope)? {
                Some(Meaning::Operand(operand, _)) => LinePiece::Operand(operand),
                _ => match parser.formula(&term, scope, Use::Pseudo)? {
                    Formula::Constant(number) => LinePiece::Text(number.to_string()),
                    formula => LinePiece::Value(formula),
                },
            })
        })?;
        let mut line = Vec::new();
        for segment in segments {
            match (segment, line.last_mut()) {
                (Segment::Text(text) | Segment::Hole(LinePiece::Text(text)), Some(LinePiece::Text(last))) => {
                    *last += &text
                }
                (Segment::Text(text), _) => line.push(LinePiece::Text(text)),
                (Segment::Hole(piece), _) => line.push(piece),
            }
        }
        Ok(line)
    }

    pub fn remove(&mut self) -> Result<()> {
        let start = self.peek().span;
        let mnemonic = self.string()?;
        let mut spellings = std::mem::take(&mut self.cpu.spellings);
        self.spend(spellings.len(), start)?;
        let name = |&spelling: &Spelling| SyntaxPiece::mnemonic(self.cpu.syntax_of(spelling).0);
        if !spellings.iter().any(|spelling| name(spelling) == mnemonic) {
            let problem =
                Diagnostic::error(self.since(start), format!("there is no instruction `{mnemonic}` to remove"));
            return Err(problem.suggest(&mnemonic, spellings.iter().map(name)));
        }
        spellings.retain(|spelling| name(spelling) != mnemonic);
        self.cpu.spellings = spellings;
        Ok(())
    }
}
