//! Instructions, forms and pseudo-instructions: everything that has a syntax.

use cranelift_entity::PrimaryMap;
use isacc_bits::{WIDEST, Width};
use isacc_source::{Diagnostic, Span};

use super::bits::Bits;
use super::formula::Use;
use super::names::{Meaning, Scope};
use super::stream::Segment;
use super::width::{Value, bits};
use super::{Parser, Result, error, limit};
use crate::{
    Effect, Encoding, Form, FormId, Formula, LinePiece, Operand, OperandId, OperandKind, Prefix, Pseudo, Rule, RuleId,
    Spelling, SyntaxPiece,
};

/// What the users of a form need to know about it.
#[derive(Default)]
pub struct FormShape {
    /// The widths that each part can have.
    pub widths: Vec<Vec<Width>>,
    value: Option<Width>,
    /// The most work that an alternative took, which bounds what splicing it in can add.
    work: usize,
    /// The most operands that an alternative can come to.
    operands: usize,
}

/// A syntax, and the operands that it declares.
struct Head {
    syntax: Vec<SyntaxPiece>,
    operands: PrimaryMap<OperandId, Operand>,
    spans: Vec<Span>,
    scope: Scope,
    /// The most operands that it can come to, counting those of its forms.
    size: usize,
    is_variant: bool,
    documentation: String,
    span: Span,
}

impl Head {
    fn into_rule(self, encoding: Encoding, effect: Option<Effect>, cycles: u32, delay: u32) -> Rule {
        let Head { syntax, operands, is_variant, documentation, span, .. } = self;
        Rule { syntax, operands, encoding, effect, cycles, delay, is_variant, documentation, ..Rule::empty(span) }
    }
}

/// A form while it is read.
struct FormDraft {
    /// Its alternatives are those of every dialect, and their further spellings.
    form: Form,
    shape: FormShape,
    values: Vec<(RuleId, Option<Value>)>,
}

const KINDS: [(&str, OperandKind); 4] = [
    ("address", OperandKind::Address),
    ("number", OperandKind::Number),
    ("constant", OperandKind::Constant),
    ("symbol", OperandKind::Symbol),
];

impl Parser<'_> {
    fn head(&mut self, is_pseudo: bool) -> Result<Head> {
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
        let piece = |segment| match segment {
            Segment::Text(text) => SyntaxPiece::Text(text),
            Segment::Hole(operand) => SyntaxPiece::Operand(operand),
        };
        self.rule_work = 0;
        let syntax = segments.into_iter().map(piece).collect();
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
        self.continues_with("=");
        self.expect("=")?;
        let start = self.peek().span;
        let written = self.bits()?;
        let layout = self.lay_out(&written, &head.operands, &head.scope)?;
        self.check_operands(&layout, &head.spans)?;
        self.check_units(&layout, &[self.cpu.code_memory().unit], self.since(start))?;
        let (encoding, prefix) = (layout.encoding, layout.prefix);
        let (mut cycles, mut delay) = (self.default_cycles, 0);
        loop {
            if self.eat("cycles") {
                cycles = self.cycles()?;
            } else if self.eat_continued("delay") {
                delay = self.number("the delay", 0..=8)?;
            } else {
                break;
            }
        }
        let (has_effect, position) = (self.continues_with("{"), self.stream.position);
        let effect = has_effect.then(|| self.effect(&head.scope)).transpose()?;
        let rule = head.into_rule(encoding, effect.map(|(effect, _)| effect), cycles, delay);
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

    pub fn form(&mut self) -> Result<()> {
        let name = self.name("the name of the form")?;
        let declared = self.eat(":").then(|| self.number("a width", 1..=WIDEST)).transpose()?;
        let (parts, widths, alternatives) = Default::default();
        let form = Form { name: name.text.to_string(), parts, widths, alternatives, span: name.span };
        let mut draft = FormDraft { form, shape: FormShape::default(), values: Vec::new() };
        self.last_spelt = None;
        self.block(|parser| parser.form_entry(&mut draft))?;
        self.last_spelt = None;
        let FormDraft { mut form, mut shape, values } = draft;
        let all = form.alternatives.clone();
        form.alternatives.retain(|&rule| self.cpu.dialects.is_original(Spelling::Instruction(rule)));
        form.widths = shape.widths.iter().map(|widths| widths.first().copied().filter(|_| widths.len() == 1)).collect();
        if form.alternatives.is_empty() {
            return error(name.span, "a form needs at least one alternative");
        } else if form.alternatives.iter().all(|&rule| self.cpu.rules[rule].is_variant) {
            return error(name.span, "a form needs an alternative that is not a `variant`");
        }
        let given = || values.iter().filter_map(|(_, value)| value.as_ref());
        if given().next().is_some() {
            let plain = if given().all(|value| matches!(value.as_number(), Some(0 | 1))) { 1 } else { self.cpu.word };
            let width = declared.or(given().find_map(Value::width)).unwrap_or(plain);
            shape.value = Some(width);
            values.into_iter().try_for_each(|(rule, value)| self.set_value(rule, value, width))?;
        }
        self.shapes.push(shape);
        self.cpu.dialects.vocabulary.alternatives.push(all);
        let id = self.cpu.forms.push(form);
        self.declare(&name, Meaning::Form(id))
    }

    fn form_entry(&mut self, draft: &mut FormDraft) -> Result<()> {
        if self.eat("in") {
            return self.in_dialect(&mut |parser| parser.form_entry(draft));
        } else if self.eat("also") {
            return self.further_spellings().map(|rules| draft.form.alternatives.extend(rules));
        }
        let (rule, value) = self.alternative(&mut draft.form, &mut draft.shape)?;
        self.spelt(Spelling::Instruction(rule));
        draft.form.alternatives.push(rule);
        draft.values.push((rule, value));
        Ok(())
    }

    fn set_value(&mut self, rule: RuleId, value: Option<Value>, width: Width) -> Result<()> {
        let rule = &mut self.cpu.rules[rule];
        let Some(value) = value else {
            return error(rule.span, "this alternative needs a `value`, as the others have one");
        };
        let value = value
            .fit(width)
            .map_err(|problem| problem.note(format!("the values of this form have {}", bits(width))))?;
        let effect = rule.effect.get_or_insert_default();
        effect.store.take_if(|store| effect.locals[store.value] != width);
        effect.value = Some(value);
        Ok(())
    }

    fn alternative(&mut self, form: &mut Form, shape: &mut FormShape) -> Result<(RuleId, Option<Value>)> {
        let head = Head { is_variant: self.eat("variant"), ..self.head(false)? };
        let written = self.parts(form, head.span)?;
        let layout = self.lay_out(&written, &head.operands, &head.scope)?;
        if layout.prefix != Prefix::None {
            return error(head.span, "only a word of an instruction can have a `default`");
        } else if layout.encoding.words.len() != form.parts.len() {
            return error(head.span, "a part is one word; give each word a name, as in `{ mode: …, extra: … }`");
        }
        self.check_operands(&layout, &head.spans)?;
        shape.widths.resize(form.parts.len(), Vec::new());
        for (known, widths) in shape.widths.iter_mut().zip(self.widths(&layout)?) {
            known.extend(widths);
            known.sort_unstable();
            known.dedup();
        }
        let encoding = layout.encoding;
        let (mut term, mut cycles, mut meaning) = (None, 0, String::new());
        loop {
            if self.eat_continued("value") {
                let position = self.stream.position;
                (term, meaning) = (Some(self.term()?), self.text_since(position));
            } else if self.eat_continued("cycles") {
                cycles = self.cycles()?;
            } else {
                break;
            }
        }
        let (mut effect, scope) = match self.continues_with("{") {
            true => {
                let position = self.stream.position;
                let effect = self.effect(&head.scope)?;
                meaning += &format!("{}after {}", if term.is_some() { ", " } else { "" }, self.text_since(position));
                effect
            }
            false => (Effect::default(), head.scope.clone()),
        };
        let value = term.as_ref().map(|term| self.value(term, &scope)).transpose()?;
        effect.store = term.and_then(|term| self.target(&term, &scope).ok()).map(|target| target.store(&mut effect));
        (shape.work, shape.operands) = (shape.work.max(self.rule_work), shape.operands.max(head.size));
        Ok((self.cpu.rules.push(Rule { meaning, ..head.into_rule(encoding, Some(effect), cycles, 0) }), value))
    }

    /// The bits of an alternative, one word for each of the form's parts. The first alternative names them all.
    fn parts(&mut self, form: &mut Form, span: Span) -> Result<Bits> {
        let mut parts = Vec::new();
        if !self.eat_continued("=") {
            parts.push((form.parts.first().cloned().unwrap_or_default(), Vec::new(), span));
        } else if self.eat("{") {
            while !self.eat_continued("}") {
                let name = self.name("the name of a part")?;
                self.expect(":")?;
                if parts.len() == limit::OPERANDS || parts.iter().any(|(known, ..)| *known == *name.text) {
                    return error(name.span, format!("a form has at most {} parts, each named once", limit::OPERANDS));
                }
                parts.push((name.text.to_string(), self.pieces(true)?, name.span));
                if !self.continues_with("}") {
                    self.expect(",")?;
                }
            }
        } else {
            parts.push((String::new(), self.pieces(true)?, span));
        }
        if form.alternatives.is_empty() {
            form.parts = parts.iter().map(|(name, ..)| name.clone()).collect();
            form.parts.extend(parts.is_empty().then(String::new));
        }
        let mut words: Vec<_> = form.parts.iter().map(|_| Vec::new()).collect();
        for (name, pieces, span) in parts {
            let Some(index) = form.parts.iter().position(|part| *part == name) else {
                let problem = Diagnostic::error(span, "this alternative's parts are not those of the first");
                return Err(problem.note_at(
                    self.cpu.rules[form.alternatives[0]].span,
                    "the first must name every part, even an empty one",
                ));
            };
            words[index] = pieces;
        }
        Ok(Bits { words, default: None, named: self.named_formulas()? })
    }

    /// The width of a form's value, for a rule that uses it here.
    pub fn form_width(&mut self, form: FormId, span: Span) -> Result<Width> {
        self.spend_on_rule(self.shapes[form].work, span)?;
        self.shapes[form].value.ok_or_else(|| {
            let form = &self.cpu.forms[form];
            Diagnostic::error(span, format!("form `{}` has no value", form.name))
                .note_at(form.span, "give its alternatives a `value`")
        })
    }

    pub fn pseudo(&mut self) -> Result<()> {
        let Head { syntax, operands, scope, documentation, span, .. } = self.statement_head(true)?;
        let mut condition = None;
        if self.eat_continued("when") {
            let term = self.term()?;
            condition = Some(self.formula(&term, &scope, Use::Pseudo)?);
        }
        self.continues_with("=");
        self.expect("=")?;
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
