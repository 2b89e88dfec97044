//! Dialects, the entries that only one of them has, and further spellings.

use cranelift_entity::PrimaryMap;
use isacc_source::Diagnostic;

use super::lexer::Kind;
use super::{Parser, Result, error};
use crate::{Dialect, DialectId, OperandId, Respelling, Rule, RuleId, Spelling, SyntaxPiece};

/// The dialects that every description has.
const BUILT_IN: [&str; 2] = ["gnu", "turing_complete"];

impl Parser<'_> {
    pub fn dialect(&mut self) -> Result<()> {
        let name = self.name("the name of the dialect")?;
        if BUILT_IN.contains(&&*name.text) || self.cpu.dialects.named(&name.text).is_some() {
            return error(name.span, format!("there is already a dialect `{}`", name.text));
        }
        let mut dialect = Dialect { name: name.text.to_string(), ..Dialect::default() };
        self.settings(|word| word == "read", |parser| parser.dialect_setting(&mut dialect))?;
        self.cpu.dialects.all.push(dialect);
        Ok(())
    }

    fn dialect_setting(&mut self, dialect: &mut Dialect) -> Result<()> {
        let start = self.peek().span;
        match self.keyword(&["always", "like", "comment", "hexadecimal", "label", "read"])? {
            "always" => dialect.is_always_read = true,
            "like" => dialect.like = Some(self.dialect_name()?),
            "comment" => dialect.comments = Some(self.list(Self::marker)?),
            "hexadecimal" => dialect.hexadecimal = Some(self.punctuation()?),
            "label" => dialect.label_marks = self.list(Self::marker)?,
            _ => {
                let (text, meaning) = (self.marker()?, self.expect("as").and_then(|()| self.marker())?);
                if meaning.len() > text.len() {
                    return error(self.since(start), "text cannot be read as anything longer than itself");
                }
                dialect.replacements.push((text, meaning));
            }
        }
        Ok(())
    }

    fn dialect_name(&mut self) -> Result<DialectId> {
        let (name, dialects) = (self.name("the name of a dialect")?, &self.cpu.dialects);
        dialects.named(&name.text).ok_or_else(|| {
            let problem = Diagnostic::error(name.span, format!("unknown dialect `{}`", name.text));
            problem.suggest(&name.text, dialects.all.values().map(|dialect| dialect.name.as_str()))
        })
    }

    /// The name of a dialect that is built in or declared.
    pub fn any_dialect(&mut self) -> Result<String> {
        if let Some(&name) = BUILT_IN.iter().find(|name| self.eat(name)) {
            return Ok(name.into());
        }
        self.dialect_name().map(|dialect| self.cpu.dialects.all[dialect].name.clone())
    }

    /// The rest of `in DIALECT { … }`.
    pub fn in_dialect(&mut self, entry: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let dialect = self.dialect_name()?;
        let outer = self.dialect.replace(dialect);
        let outcome = self.block(entry);
        self.dialect = outer;
        outcome
    }

    /// Notes an instruction, an alternative or a pseudo-instruction that has just been read.
    pub fn spelt(&mut self, spelling: Spelling) {
        self.cpu.dialects.owners.extend(self.dialect.map(|dialect| (spelling, dialect)));
        self.last_spelt = Some(spelling);
    }

    /// The rest of `also DIALECT "SYNTAX", …`, among the items.
    pub fn further_lines(&mut self) -> Result<()> {
        if self.last_spelt.is_none() && !self.errors.is_empty() {
            // What it follows was wrong, and has been reported.
            self.skip_entry();
            return Ok(());
        }
        let rules = self.further_spellings()?;
        self.cpu.spellings.extend(rules.into_iter().map(Spelling::Instruction));
        Ok(())
    }

    pub fn further_spellings(&mut self) -> Result<Vec<RuleId>> {
        let Some(of) = self.last_spelt else {
            return error(self.peek().span, "`also` must follow an instruction, an alternative or a `pseudo`");
        };
        let named = (self.peek().kind == Kind::Name).then(|| self.dialect_name()).transpose()?;
        let owner = named.or(self.dialect).or(self.cpu.dialects.owners.get(&of).copied());
        let rules = self.list(|parser| parser.respelling(of))?;
        self.cpu.dialects.owners.extend(rules.iter().filter_map(|&rule| Some((Spelling::Instruction(rule), owner?))));
        Ok(rules)
    }

    fn respelling(&mut self, of: Spelling) -> Result<RuleId> {
        let (start, declared) = (self.peek().span, self.cpu.syntax_of(of).1.clone());
        let mut operands = PrimaryMap::<OperandId, OperandId>::new();
        let segments = self.template(|parser| {
            let name = parser.name("the name of an operand")?;
            match declared.iter().find(|(_, operand)| *operand.name == *name.text) {
                Some((id, _)) if operands.values().all(|&used| used != id) => Ok(operands.push(id)),
                Some(_) => error(name.span, format!("`{}` is in this spelling twice", name.text)),
                None => error(name.span, format!("the first spelling has no operand `{}`", name.text)),
            }
        })?;
        let span = self.since(start);
        if let Some((_, missing)) = declared.iter().find(|(id, _)| operands.values().all(|used| used != id)) {
            let problem = Diagnostic::error(span, format!("this spelling leaves out `{}`", missing.name));
            return Err(problem.note("a `pseudo` can supply an operand"));
        }
        let rule = self.cpu.rules.push(Rule {
            syntax: segments.into_iter().map(SyntaxPiece::from).collect(),
            operands: operands.values().map(|&id| declared[id].clone()).collect(),
            ..Rule::empty(span)
        });
        self.cpu.dialects.respellings.insert(rule, Respelling { of, operands });
        Ok(rule)
    }

    /// Leaves in the description's list only what has bits or lines of its own, and is in every dialect.
    pub fn finish_dialects(&mut self) {
        let (dialects, mut all) = (&mut self.cpu.dialects, self.cpu.spellings.clone());
        let mut original = None;
        all.retain(|&spelling| match dialects.respelling(spelling) {
            // `remove` may have taken the original away.
            Some(respelling) => original == Some(respelling.of),
            None => {
                original = Some(spelling);
                true
            }
        });
        dialects.vocabulary.spellings = all;
        self.cpu.spellings.retain(|&spelling| dialects.is_original(spelling));
    }
}
