//! Imports and top-level declarations.

use isacc_source::Diagnostic;

use super::{Parsed, Parser};
use crate::lex::Kind;
use crate::syntax::{Declaration, Declared, File, Import, Imported};
use crate::tree::Role;
use crate::types::Type;

fn is_symbol(text: &str) -> bool {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || "_.$".contains(character);
    text.starts_with(|first: char| !first.is_ascii_digit() && first != '$') && text.chars().all(is_allowed)
}

impl<'a> Parser<'a> {
    pub(super) fn file(&mut self) -> Parsed<File<'a>> {
        let mut file = File { imports: self.imports()?, declarations: Vec::new(), assertions: Vec::new() };
        while self.next().kind != Kind::End {
            if self.sees("static") && matches!(self.ahead(1).text, "assert" | "abort") {
                file.assertions.push(self.primary()?);
            } else {
                file.declarations.push(self.declaration()?);
            }
            self.semicolon()?;
        }
        Ok(file)
    }

    pub(super) fn imports(&mut self) -> Parsed<Vec<Import<'a>>> {
        let mut imports = Vec::new();
        while self.eat("use") {
            let alias = self.ahead(1).is("=").then(|| self.name()).transpose()?;
            self.at += usize::from(alias.is_some());
            let module = self.path()?;
            let brings = if alias.is_some() || !self.eat("::") {
                Imported::Module(alias.map_or(module.last(), |alias| alias.text))
            } else if self.eat("*") {
                Imported::Everything
            } else if self.eat("{") {
                Imported::Members(self.some("}", Self::name)?)
            } else {
                return self.expected("a name, `{` or `*`");
            };
            self.semicolon()?;
            imports.push(Import { module, brings });
        }
        Ok(imports)
    }

    fn declaration(&mut self) -> Parsed<Declaration<'a>> {
        let exported = self.eat("export");
        let (start, mut symbol, mut role, mut is_thread_local) = (self.next().span, None, Role::Plain, false);
        loop {
            match self.next().text {
                "@symbol" if symbol.is_none() && role == Role::Plain => symbol = self.after("@symbol", Self::symbol)?,
                "@threadlocal" if !is_thread_local => is_thread_local = self.eat("@threadlocal"),
                "@init" | "@fini" | "@test" if symbol.is_none() && role == Role::Plain => {
                    role = match self.take().text {
                        "@init" => Role::Init,
                        "@fini" => Role::Fini,
                        _ => Role::Test,
                    }
                }
                _ => break,
            }
        }
        let keyword = self.next().text;
        let attributes_fit = match keyword {
            "fn" => !is_thread_local,
            "let" | "const" => role == Role::Plain,
            "def" | "type" => self.next().span == start,
            "use" => return Err(Diagnostic::error(start, "imports come before all declarations")),
            _ => return self.expected("`fn`, `let`, `const`, `def` or `type`"),
        };
        if !attributes_fit {
            return Err(Diagnostic::error(self.since(start), format!("`{keyword}` does not take this attribute")));
        }
        self.at += 1;
        let name = self.path()?;
        let form = match keyword {
            "fn" => Declared::Function(role, self.prototype()?, self.after("=", Self::expression)?),
            "type" => self.expect("=").and_then(|()| self.type_definition())?,
            _ => match (self.after(":", Self::any_type)?, self.after("=", Self::expression)?) {
                (of, Some(value)) if keyword == "def" => Declared::Constant(of, value),
                (of, None) if keyword == "def" || of.is_none() => return self.expected("`=`"),
                (of, value) => Declared::Variable(of, value),
            },
        };
        Ok(Declaration { name, exported, symbol, form })
    }

    fn symbol(&mut self) -> Parsed<String> {
        let start = self.next().span;
        let text = self.parenthesized(Self::text)?;
        let rule = "a symbol is made of letters, digits, `_`, `.` and `$`, and starts with no digit or `$`";
        if is_symbol(&text) { Ok(text) } else { Err(Diagnostic::error(self.since(start), rule)) }
    }

    fn type_definition(&mut self) -> Parsed<Declared<'a>> {
        if !self.eat("enum") {
            return self.any_type().map(Declared::Alias);
        }
        let storage = Type::named(self.next().text).filter(|storage| storage.can_store_enum());
        self.at += usize::from(storage.is_some());
        if !self.eat("{") {
            return self.expected("an integer type, `rune` or `{`");
        }
        let values = self.some("}", |parser| Ok((parser.name()?, parser.after("=", Self::expression)?)))?;
        Ok(Declared::Enum(storage.unwrap_or(Type::INT), values))
    }
}
