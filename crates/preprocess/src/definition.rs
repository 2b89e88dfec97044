//! Macro definitions: `#define`, `#undef`, and the macros that are built in.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::lexer::{Item, join};
use crate::{Name, Names, Preprocessor, Result, TokenKind};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BuiltIn {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    HasInclude,
    HasIncludeNext,
    HasAttribute,
    HasCAttribute,
    HasBuiltin,
}

/// What a token of a macro's body does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Plain,
    Parameter(usize),
    Stringize,
    Paste,
    /// `__VA_OPT__`, and the number of tokens after it, both parentheses included.
    Optional(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub item: Item,
    pub role: Role,
}

#[derive(Default)]
pub(crate) struct Macro {
    pub built_in: Option<BuiltIn>,
    /// `None` for a macro that is not called.
    pub parameters: Option<Vec<Name>>,
    /// The last parameter takes all further arguments.
    pub variadic: bool,
    pub body: Vec<Part>,
    pub span: Span,
}

impl Macro {
    fn same_as(&self, other: &Macro) -> bool {
        let look = |part: &Part| (part.item.token.spelling, part.item.token.follows_space);
        (self.built_in, &self.parameters, self.variadic) == (other.built_in, &other.parameters, other.variadic)
            && self.body.iter().map(look).eq(other.body.iter().map(look))
    }
}

pub(crate) fn built_in_macros(names: &mut Names) -> SecondaryMap<Name, Option<Rc<Macro>>> {
    let mut macros = SecondaryMap::new();
    for (name, built_in) in [
        ("__FILE__", BuiltIn::File),
        ("__FILE_NAME__", BuiltIn::FileName),
        ("__BASE_FILE__", BuiltIn::BaseFile),
        ("__LINE__", BuiltIn::Line),
        ("__COUNTER__", BuiltIn::Counter),
        ("__INCLUDE_LEVEL__", BuiltIn::IncludeLevel),
        ("__DATE__", BuiltIn::Date),
        ("__TIME__", BuiltIn::Time),
        ("__TIMESTAMP__", BuiltIn::Timestamp),
        ("__has_include", BuiltIn::HasInclude),
        ("__has_include_next", BuiltIn::HasIncludeNext),
        ("__has_attribute", BuiltIn::HasAttribute),
        ("__has_c_attribute", BuiltIn::HasCAttribute),
        ("__has_builtin", BuiltIn::HasBuiltin),
    ] {
        macros[names.intern(name)] = Some(Rc::new(Macro { built_in: Some(built_in), ..Macro::default() }));
    }
    macros
}

impl Preprocessor<'_> {
    /// Reads the macro name that a directive is about.
    pub(crate) fn macro_name(&mut self, directive: Item) -> Result<Item> {
        match self.next_in_line() {
            Some(name) if name.is(self.words.defined) => {
                Err(Diagnostic::error(name.token.span, "`defined` cannot be the name of a macro"))
            }
            Some(name) if name.token.kind == TokenKind::Identifier => Ok(name),
            found => Err(Diagnostic::error(
                found.unwrap_or(directive).token.span,
                format!("expected a macro name after `#{}`", self.text(directive)),
            )),
        }
    }

    pub(crate) fn define(&mut self, directive: Item) -> Result<()> {
        let name = self.macro_name(directive)?;
        let mut definition = Macro { span: name.token.span, ..Macro::default() };
        let mut positions = FxHashMap::default();
        let mut next = self.next_in_line();
        if let Some(open) = next.filter(|item| item.is(self.words.open) && !item.token.follows_space) {
            self.parameters(open, &mut definition, &mut positions)?;
            next = self.next_in_line();
        }
        while let Some(mut item) = next {
            item.token.quiet = true;
            item.token.follows_space &= !definition.body.is_empty();
            let role = positions.get(&item.token.spelling).map_or(Role::Plain, |&index| Role::Parameter(index));
            if item.is(self.words.variadic) && role == Role::Plain {
                self.report(Diagnostic::warning(item.token.span, "`__VA_ARGS__` needs a macro with a bare `...`"));
            }
            definition.body.push(Part { item, role });
            next = self.next_in_line();
        }
        self.find_operators(&mut definition)?;
        let definition = Rc::new(definition);
        if let Some(earlier) = self.macros[name.token.spelling].replace(definition.clone())
            && !earlier.same_as(&definition)
            && !self.file.lexer.system
        {
            let warning = Diagnostic::warning(name.token.span, format!("`{}` is redefined", self.text(name)));
            self.report(match earlier.built_in {
                Some(_) => warning,
                None => warning.note_at(earlier.span, "the earlier definition is here"),
            });
        }
        Ok(())
    }

    fn parameters(&mut self, open: Item, definition: &mut Macro, positions: &mut FxHashMap<Name, usize>) -> Result<()> {
        let unclosed = || Diagnostic::error(open.token.span, "the macro's parameter list has no closing `)`");
        let parameters = definition.parameters.insert(Vec::new());
        loop {
            let item = self.next_in_line().ok_or_else(unclosed)?;
            if item.is(self.words.close) && parameters.is_empty() {
                return Ok(());
            }
            let unnamed = self.text(item) == "...";
            if !unnamed && (item.token.kind != TokenKind::Identifier || item.is(self.words.variadic)) {
                let message = format!("expected a parameter name, found `{}`", self.text(item));
                return Err(Diagnostic::error(item.token.span, message));
            }
            let name = if unnamed { self.words.variadic } else { item.token.spelling };
            if positions.insert(name, parameters.len()).is_some() {
                let message = format!("the macro has two parameters named `{}`", self.text(item));
                return Err(Diagnostic::error(item.token.span, message));
            }
            parameters.push(name);
            let mut after = self.next_in_line().ok_or_else(unclosed)?;
            definition.variadic = unnamed || self.text(after) == "...";
            if definition.variadic && !unnamed {
                after = self.next_in_line().ok_or_else(unclosed)?;
            }
            if after.is(self.words.close) {
                return Ok(());
            }
            if definition.variadic || !after.is(self.words.comma) {
                let expected = if definition.variadic { "`)` after `...`" } else { "`,` or `)` after a parameter" };
                return Err(Diagnostic::error(after.token.span, format!("expected {expected}")));
            }
        }
    }

    /// Gives `#`, `##` and `__VA_OPT__` their roles.
    fn find_operators(&self, definition: &mut Macro) -> Result<()> {
        let body = &mut definition.body;
        for index in (0..body.len()).rev() {
            let item = body[index].item;
            if item.is(self.words.paste) {
                body[index].role = Role::Paste;
            } else if item.is(self.words.optional) && definition.variadic {
                body[index].role = Role::Optional(self.optional_length(&body[index..])?);
            } else if item.is(self.words.hash) && definition.parameters.is_some() {
                match body.get(index + 1).map(|next| next.role) {
                    Some(Role::Parameter(_) | Role::Optional(_)) => body[index].role = Role::Stringize,
                    _ if self.options.assembly => {}
                    _ => return Err(Diagnostic::error(item.token.span, "`#` is not followed by a macro parameter")),
                }
            }
        }
        check_pastes(body)
    }

    fn optional_length(&self, parts: &[Part]) -> Result<usize> {
        let mut depth = 0;
        for (index, part) in parts.iter().enumerate().skip(1) {
            depth += i64::from(part.item.is(self.words.open)) - i64::from(part.item.is(self.words.close));
            if part.item.is(self.words.optional) {
                return Err(Diagnostic::error(part.item.token.span, "`__VA_OPT__` cannot stand inside another"));
            }
            match (depth, index) {
                (1.., _) => {}
                (_, 1) => break,
                _ => return check_pastes(&parts[2..index]).map(|()| index),
            }
        }
        Err(Diagnostic::error(parts[0].item.token.span, "`__VA_OPT__` needs its tokens in parentheses"))
    }

    pub(crate) fn undefine(&mut self, directive: Item) -> Result<()> {
        let name = self.macro_name(directive)?;
        self.macros[name.token.spelling] = None;
        self.end_directive(directive);
        Ok(())
    }

    pub(crate) fn list_macros(&self) -> Vec<String> {
        let defined = self.macros.iter().filter_map(|(name, definition)| Some((name, definition.as_deref()?)));
        let mut lines: Vec<String> = defined
            .filter(|(_, definition)| definition.built_in.is_none())
            .map(|(name, definition)| self.definition_line(name, definition))
            .collect();
        lines.sort();
        lines
    }

    fn definition_line(&self, name: Name, definition: &Macro) -> String {
        let parameters = definition.parameters.as_ref().map_or(String::new(), |parameters| {
            let written = |&name: &Name| if name == self.words.variadic { "" } else { self.names.text(name) };
            let names: Vec<&str> = parameters.iter().map(written).collect();
            format!("({}{})", names.join(","), if definition.variadic { "..." } else { "" })
        });
        let body = join(definition.body.iter().map(|part| part.item), self.names);
        format!("#define {}{parameters} {body}", self.names.text(name))
    }
}

fn check_pastes(body: &[Part]) -> Result<()> {
    match body.first().into_iter().chain(body.last()).find(|part| part.role == Role::Paste) {
        Some(part) => Err(Diagnostic::error(part.item.token.span, "`##` needs a token on each side")),
        None => Ok(()),
    }
}
