//! Literals, names and the built-in forms that look like calls.

use super::{Parsed, Parser};
use crate::lex::Kind;
use crate::syntax::{Expression, FieldValue, Form, Items, Path, RecordLiteral, Rest};
use crate::types::Type;

impl<'a> Parser<'a> {
    pub(super) fn primary(&mut self) -> Parsed<Expression<'a>> {
        let start = self.next().span;
        let literal = match self.next().kind {
            Kind::Integer(value, of) => Some(Form::Integer(value, of)),
            Kind::Float(value, of) => Some(Form::Float(value, of)),
            Kind::Rune(rune) => Some(Form::Rune(rune)),
            _ => match self.next().text {
                "true" | "false" => Some(Form::Bool(self.sees("true"))),
                "void" | "done" | "nomem" => Type::named(self.next().text).map(Form::Only),
                "null" => Some(Form::Only(Type::NULL)),
                "@undefined" => Some(Form::Only(Type::UNDEFINED)),
                _ => None,
            },
        };
        let form = match (literal, matches!(self.next().kind, Kind::Text(_))) {
            (Some(literal), _) => {
                self.at += 1;
                literal
            }
            (_, true) => Form::Text(self.text()?),
            _ if self.next().kind == Kind::Name => {
                let path = self.path()?;
                if self.sees("{") { self.record(Some(path))? } else { Form::Name(path) }
            }
            _ if self.eat("struct") => self.record(None)?,
            _ if self.eat("[") => self.values_until("]").map(|(items, expands)| Form::Array { items, expands })?,
            _ if self.eat("(") => {
                let first = self.expression()?;
                if !self.eat(",") {
                    self.expect(")")?;
                    return Ok(Expression { span: self.since(start), ..first });
                }
                Form::Tuple([first].into_iter().chain(self.some(")", Self::expression)?).collect())
            }
            _ => self.builtin()?,
        };
        Ok(self.finish(start, form))
    }

    fn record(&mut self, name: Option<Path<'a>>) -> Parsed<Form<'a>> {
        self.expect("{")?;
        let mut rest = Rest::None;
        let fields = self.some("}", |parser| {
            if rest != Rest::None {
                return parser.expected("`}` after `...`");
            } else if name.is_some() && matches!(parser.next().text, "..." | "@undefined") {
                rest = if parser.eat("@undefined") { Rest::Undefined } else { Rest::Default };
                return parser.expect("...").map(|()| None);
            }
            parser.field_value().map(Some)
        })?;
        Ok(Form::Record(RecordLiteral { name, fields: fields.into_iter().flatten().collect(), rest }))
    }

    fn field_value(&mut self) -> Parsed<FieldValue<'a>> {
        if matches!(self.ahead(1).text, "{" | "::") {
            let start = self.next().span;
            let name = (!self.eat("struct")).then(|| self.path()).transpose()?;
            let form = self.nested(|parser| parser.record(name))?;
            return Ok(FieldValue::Embedded(self.finish(start, form)));
        }
        let (name, of) = (self.name()?, self.after(":", Self::any_type)?);
        self.expect("=")?;
        Ok(FieldValue::Named(name, of, self.expression()?))
    }

    fn builtin(&mut self) -> Parsed<Form<'a>> {
        let is_static = self.eat("static");
        let keyword = self.next().text;
        match keyword {
            "assert" | "abort" | "append" | "insert" | "delete" => {}
            _ if is_static => return self.expected("`assert`, `abort`, `append`, `insert` or `delete`"),
            "len" | "size" | "align" | "offset" | "alloc" | "free" | "vastart" | "vaarg" | "vaend" => {}
            _ => return self.expected("an expression"),
        }
        self.at += 1;
        self.parenthesized(|parser| {
            let form = parser.builtin_arguments(keyword, is_static)?;
            parser.eat(",");
            Ok(form)
        })
    }

    fn builtin_arguments(&mut self, keyword: &str, is_static: bool) -> Parsed<Form<'a>> {
        let first_of_two = |parser: &mut Self| parser.expression().and_then(|first| parser.expect(",").map(|()| first));
        Ok(match keyword {
            "len" => Form::Length(self.expression()?),
            "size" => Form::Size(self.any_type()?),
            "align" => Form::Alignment(self.any_type()?),
            "offset" => Form::Offset(self.expression()?),
            "alloc" => Form::Allocate(self.items()?),
            "free" => Form::Free(self.expression()?),
            "append" | "insert" => {
                let target = first_of_two(self)?;
                Form::Insert { target, items: self.items()?, appends: keyword == "append", is_static }
            }
            "delete" => Form::Delete { target: self.expression()?, is_static },
            "vastart" => Form::VariadicStart,
            "vaarg" => Form::VariadicArgument(first_of_two(self)?, self.any_type()?),
            "vaend" => Form::VariadicEnd(self.expression()?),
            "assert" => Form::Assert { condition: Some(self.expression()?), message: self.one_more()?, is_static },
            _ => {
                let message = (!self.sees(")")).then(|| self.expression()).transpose()?;
                Form::Assert { condition: None, message, is_static }
            }
        })
    }

    fn one_more(&mut self) -> Parsed<Option<Expression<'a>>> {
        if self.ahead(1).is(")") { Ok(None) } else { self.after(",", Self::expression) }
    }

    fn items(&mut self) -> Parsed<Items<'a>> {
        let (value, spreads) = (self.expression()?, self.eat("..."));
        Ok(Items { value, spreads, count: if spreads { None } else { self.one_more()? } })
    }
}
