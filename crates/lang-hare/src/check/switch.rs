//! `switch`. One on a string becomes a chain of comparisons.

use std::rc::Rc;

use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Checked, Checker, sequence, unreachable};
use crate::syntax::{Case, Expression, Label};
use crate::tree::{Binary, Form, Node, node};
use crate::types::Type;

impl<'a> Checker<'a> {
    pub(super) fn switch(
        &mut self,
        label: Label<'a>,
        value: &'a Expression<'a>,
        cases: &'a [Case<'a, Vec<Expression<'a>>>],
        hint: Option<Type>,
        span: Span,
    ) -> Checked {
        let value = self.settled(value, None)?;
        let (types, of) = (self.types(), value.of);
        let is_text = types.bare(of) == Type::STR;
        if !is_text && (!types.is_scalar(of) || types.is_float(of) || types.pointee(of).is_some() || of == Type::NULL) {
            return self.refuse(value.span, "`switch` takes an integer, a rune, a `bool`, an enum or a string", of);
        }
        let (mut seen, mut options, mut bodies) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (case, written) in cases.iter().filter_map(|case| Some((case, case.test.as_ref()?))) {
            let constants = written.iter().map(|option| self.option(option, of, &mut seen));
            options.push(constants.collect::<Checked<Vec<_>>>());
            bodies.push(self.block(label, &case.body, hint, case.span));
        }
        let (default, options) =
            (self.default_case(label, cases, hint)?, options.into_iter().collect::<Checked<Vec<_>>>()?);
        if default.is_none() {
            self.check_exhaustive(&value, &seen)?;
        }
        let default = default.unwrap_or_else(|| unreachable(span));
        let mut bodies = bodies.into_iter().chain([Ok(default)]).collect::<Checked<Vec<_>>>()?;
        if is_text {
            let (refer, value) = self.refer(value);
            let conditions = options.iter().map(|texts| any_of(&value, texts)).collect();
            return Ok(sequence(refer, self.choose(conditions, bodies, hint, span)?, span));
        }
        let (of, otherwise) = (self.join(&mut bodies, hint, span)?, bodies[options.len()].clone());
        let numbers = options.iter().map(|options| options.iter().filter_map(|option| option.as_integer()).collect());
        Ok(node(Form::Switch { value, cases: numbers.zip(bodies).collect(), otherwise }, of, span))
    }

    fn option(&mut self, written: &'a Expression<'a>, of: Type, seen: &mut FxHashMap<Key, Span>) -> Checked {
        let option = self.converted(written, of).and_then(|option| self.evaluate(&option))?;
        let key = match &option.form {
            Form::Integer(number) => Key::Number(*number),
            Form::Text(text) => Key::Text(text.clone()),
            _ => return self.fail(written.span, "a case needs a value"),
        };
        match seen.insert(key, written.span) {
            Some(first) => Err(self
                .report(Diagnostic::error(written.span, "this value has a case already").note_at(first, "it is here"))),
            None => Ok(option),
        }
    }

    fn check_exhaustive(&mut self, value: &Node, seen: &FxHashMap<Key, Span>) -> Checked<()> {
        let width = self.types().lowered(value.of).width();
        let missing = match self.enum_values(value.of, value.span)? {
            Some(values) => values
                .into_iter()
                .find(|&(_, number)| !seen.contains_key(&Key::Number(number)))
                .map(|(name, _)| format!("`{name}`")),
            None => (width == 0 || seen.len() as u128 != 1 << width).then(|| "some values".into()),
        };
        missing.map_or(Ok(()), |missing| {
            self.fail(value.span, format!("this `switch` has no case for {missing}, and no default `case =>`"))
        })
    }
}

/// The value of a case.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Number(i128),
    Text(Rc<str>),
}

/// Whether a string equals one of `texts`, of which there is at least one.
fn any_of(value: &Node, texts: &[Node]) -> Node {
    let (first, second) = texts.split_at(texts.len() / 2);
    let form = match texts {
        [text] => Form::Binary(Binary::Equal, value.clone(), text.clone()),
        _ => Form::Binary(Binary::Either, any_of(value, first), any_of(value, second)),
    };
    node(form, Type::BOOL, texts[0].span)
}
