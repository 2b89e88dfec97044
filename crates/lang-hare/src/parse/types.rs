//! Types and prototypes.

use super::{Parsed, Parser};
use crate::lex::Kind;
use crate::syntax::{Length, Parameter, Prototype, Type, TypeForm};
use crate::types::{self, Variadic};

impl<'a> Parser<'a> {
    pub(super) fn any_type(&mut self) -> Parsed<Type<'a>> {
        let start = self.next().span;
        // `const` is a remark to the reader: it changes neither the type nor what is allowed.
        self.eat("const");
        let form = self.nested(Self::type_form)?;
        Ok(Type { form: Box::new(form), span: self.since(start) })
    }

    /// What `is`, `as` and `case` take.
    pub(super) fn type_or_null(&mut self) -> Parsed<Type<'a>> {
        let span = self.next().span;
        if self.eat("null") {
            return Ok(Type { form: Box::new(TypeForm::Builtin(types::Type::NULL)), span });
        }
        self.any_type()
    }

    fn type_form(&mut self) -> Parsed<TypeForm<'a>> {
        if self.next().kind == Kind::Name {
            return self.path().map(TypeForm::Named);
        }
        let first = self.take().text;
        Ok(match first {
            "!" => TypeForm::Error(self.any_type()?),
            "*" => TypeForm::Pointer { target: self.any_type()?, nullable: false },
            "nullable" => {
                TypeForm::Pointer { target: self.expect("*").and_then(|()| self.any_type())?, nullable: true }
            }
            "[" => self.array_type()?,
            "(" => self.tuple_or_tagged()?,
            "fn" => TypeForm::Function(self.prototype()?),
            "struct" | "union" => {
                let is_packed = first == "struct" && self.eat("@packed");
                self.expect("{")?;
                TypeForm::Record { fields: self.some("}", Self::field)?, is_union: first == "union", is_packed }
            }
            _ => {
                let Some(builtin) = types::Type::named(first) else {
                    self.at -= 1;
                    return self.expected("a type");
                };
                TypeForm::Builtin(builtin)
            }
        })
    }

    fn array_type(&mut self) -> Parsed<TypeForm<'a>> {
        if self.eat("]") {
            return self.any_type().map(TypeForm::Slice);
        }
        let length = match () {
            () if self.eat("_") => Length::Inferred,
            () if self.ahead(1).is("]") && self.eat("*") => Length::Unbounded,
            () => Length::Given(self.expression()?),
        };
        self.expect("]")?;
        Ok(TypeForm::Array(self.any_type()?, length))
    }

    fn tuple_or_tagged(&mut self) -> Parsed<TypeForm<'a>> {
        let member = |parser: &mut Self| {
            let spreads = parser.eat("...");
            Ok((parser.any_type()?, spreads))
        };
        let first = member(self)?;
        if !first.1 && self.eat(",") {
            return Ok(TypeForm::Tuple([first.0].into_iter().chain(self.some(")", Self::any_type)?).collect()));
        }
        self.expect("|")?;
        Ok(TypeForm::Tagged([first].into_iter().chain(self.list("|", ")", member)?).collect()))
    }

    fn field(&mut self) -> Parsed<(Option<&'a str>, Type<'a>)> {
        let is_embedded = match self.next().kind {
            Kind::Name => !self.ahead(1).is(":"),
            _ => matches!(self.next().text, "struct" | "union"),
        };
        let name = (!is_embedded).then(|| self.name_or_blank()).transpose()?;
        if name.is_some() {
            self.expect(":")?;
        }
        Ok((name.map(|name| name.text), self.any_type()?))
    }

    pub(super) fn prototype(&mut self) -> Parsed<Prototype<'a>> {
        self.expect("(")?;
        let (mut parameters, mut variadic) = (Vec::new(), Variadic::No);
        while !self.sees(")") {
            if self.eat("...") {
                variadic = Variadic::C;
                break;
            }
            let name = self.name_or_blank()?;
            self.expect(":")?;
            let of = self.any_type()?;
            parameters.push(Parameter { name, of, default: self.after("=", Self::expression)? });
            if self.eat("...") {
                variadic = Variadic::Hare;
                break;
            } else if !self.eat(",") {
                break;
            }
        }
        self.expect(")")?;
        Ok(Prototype { parameters, variadic, result: self.any_type()? })
    }
}
