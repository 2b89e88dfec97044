//! Primary expressions, with the built-in forms that take a type or leave an operand unevaluated.

use isacc_source::Span;

use super::{Parser, Word};
use crate::check::{Builtin, Checked};
use crate::tree::{Exit, Expression, Form, Storage};
use crate::types::{Qualifiers, Type};

impl Parser<'_, '_> {
    pub(super) fn primary(&mut self) -> Checked<Expression> {
        let start = self.span();
        let inside = match self.word() {
            Word::Identifier => return self.name(),
            Word::Number => return self.number(),
            Word::Character => return self.character(),
            word @ (Word::True | Word::False | Word::NullPointer) => {
                self.advance();
                let of = if word == Word::NullPointer { Type::NULL_POINTER } else { Type::BOOL };
                return Ok(self.check.constant(of, (word == Word::True).into(), start));
            }
            Word::String => {
                let (mut elements, of) = self.strings()?;
                elements.push(0);
                return Ok(self.check.string(elements, of, self.since(start)));
            }
            Word::FunctionName => {
                self.advance();
                let name = self.check.function.as_ref().map_or("", |function| self.check.name_of(function.entity));
                let elements = name.bytes().chain([0]).map(u32::from).collect();
                return Ok(self.check.string(elements, Type::CHAR.qualified(Qualifiers::CONST), start));
            }
            Word::OpenParenthesis => {
                let is_block = self.word_ahead(1) == Word::OpenBrace;
                let inner = self.parenthesized(if is_block { Self::statement_expression } else { Self::expression })?;
                (self.check.tree[inner].parenthesized, self.check.tree[inner].span) = (true, self.since(start));
                return Ok(inner);
            }
            Word::Generic => Self::generic_selection,
            Word::VariadicArgument => Self::variadic_argument,
            Word::OffsetOf => Self::offset_of,
            Word::TypesCompatible => Self::types_compatible,
            Word::Choose => Self::choice,
            _ => return self.expected("an expression"),
        };
        self.advance();
        self.parenthesized(|parser| inside(parser, start))
    }

    fn name(&mut self) -> Checked<Expression> {
        let (name, span) = self.identifier()?;
        if self.at(Word::OpenParenthesis) {
            let text = self.check.text(name);
            if let Some(builtin) = text.starts_with("__").then(|| Builtin::named(text)).flatten() {
                let arguments =
                    self.unevaluated(matches!(builtin, Builtin::ConstantP | Builtin::ClassifyType), Self::arguments)?;
                return self.check.builtin(builtin, &arguments, self.since(span));
            }
            if self.check.ordinary.find(name).is_none() {
                return self.check.implicit_function(name, span);
            }
        }
        self.check.identifier(name, span)
    }

    fn statement_expression(&mut self) -> Checked<Expression> {
        let start = self.span();
        self.check.body(start)?;
        let tallest = std::mem::take(&mut self.check.tallest);
        let (statements, last) = self.scoped(|parser| {
            let mut statements = vec![parser.check.enter_guard(Exit::Nothing, start)];
            let last = parser.block_items(&mut statements, true)?;
            parser.check.lint_scope(&[]);
            Ok((statements, last))
        })?;
        let of = last.map_or(Type::VOID, |last| self.check.type_of(last));
        let sequence = self.check.tree.sequences.push(statements);
        let expression = self.check.add(Form::Sequence(sequence, last), of, self.since(start));
        self.check.tallest = self.check.tallest.max(tallest);
        Ok(expression)
    }

    pub(super) fn compound_literal(&mut self, of: Type, start: Span) -> Checked<Expression> {
        let storage = if self.check.function.is_some() { Storage::Automatic } else { Storage::Unlinked };
        let entity = self.check.add_entity(None, of, storage, start);
        self.initialize(entity, start)?;
        let form = if storage == Storage::Automatic { Form::Literal(entity) } else { Form::Entity(entity) };
        Ok(self.check.add(form, self.check.tree[entity].of, self.since(start)))
    }

    fn generic_selection(&mut self, start: Span) -> Checked<Expression> {
        let controlling =
            self.unevaluated(true, |parser| parser.assignment().and_then(|operand| parser.check.value(operand)))?;
        let of = self.check.type_of(controlling);
        let (mut seen, mut chosen, mut default) = (Vec::new(), None, None);
        while self.eat(Word::Comma) {
            let span = self.span();
            let candidate = if self.eat(Word::Default) { None } else { Some(self.type_name()?) };
            let types = &self.check.types;
            if let Some(of) = candidate.filter(|&of| !types.is_complete(of) || types.is_variably_modified(of)) {
                let problem = format!("`_Generic` needs types of known size, not `{}`", self.check.show(of));
                return self.check.fail(self.since(span), problem);
            }
            let is_repeated = candidate
                .map_or(default.is_some(), |new| seen.iter().any(|&old| self.check.types.compatible(old, new)));
            if is_repeated {
                return self.check.fail(self.since(span), "this `_Generic` already has such an association");
            }
            seen.extend(candidate);
            self.expect(Word::Colon)?;
            let matches = candidate.is_some_and(|candidate| self.check.types.compatible(candidate, of));
            let value = self.unevaluated(!matches, Self::assignment)?;
            chosen = chosen.or(matches.then_some(value));
            default = default.or(candidate.is_none().then_some(value));
        }
        let shown = self.check.show(of);
        chosen
            .or(default)
            .ok_or_else(|| self.check.error(start, format!("this `_Generic` has no association for `{shown}`")))
    }

    fn variadic_argument(&mut self, start: Span) -> Checked<Expression> {
        let list = self.assignment()?;
        self.expect(Word::Comma)?;
        let (lengths, of) = (self.check.lengths.len(), self.type_name()?);
        let value = self.check.variadic_argument(list, of, self.since(start))?;
        Ok(self.check.after_lengths(lengths, value))
    }

    /// Designates the member in an object at address zero.
    fn offset_of(&mut self, start: Span) -> Checked<Expression> {
        let record = self.type_name()?;
        self.expect(Word::Comma)?;
        let pointer = self.check.types.pointer(record);
        let null = self.check.constant(pointer, 0, start);
        let (name, span) = self.identifier()?;
        let first = self.check.arrow(null, name, span)?;
        let member = self.unevaluated(true, |parser| parser.postfix(first))?;
        let address = self.check.address(member, start)?;
        let size_type = self.check.types.size_type;
        Ok(match self.check.evaluator(false).value(address) {
            Some(offset) => self.check.constant(size_type, offset.bits, self.since(start)),
            None => self.check.convert(address, size_type),
        })
    }

    fn types_compatible(&mut self, start: Span) -> Checked<Expression> {
        let first = self.type_name()?;
        self.expect(Word::Comma)?;
        let second = self.type_name()?;
        Ok(self.check.constant(Type::INT, self.check.types.compatible_unqualified(first, second).into(), start))
    }

    fn choice(&mut self, _: Span) -> Checked<Expression> {
        let holds = self.constant("the condition of `__builtin_choose_expr`")? != 0;
        let mut alternative =
            |is_dead| self.expect(Word::Comma).and_then(|_| self.unevaluated(is_dead, Self::assignment));
        let (first, second) = (alternative(!holds)?, alternative(holds)?);
        Ok(if holds { first } else { second })
    }
}
