//! `data` and `extern`, and the types written in them.

use cranelift_entity::EntityRef;
use isacc_source::{Diagnostic, Span};

use super::{Meaning, Parsed, Parser, defined_twice, expect_name, malformed};
use crate::read::Datum;
use crate::tree::*;
use crate::types::{DataId, GENERIC, Head, TypeId};
use crate::{counted, graph};

/// A `data` form whose name is known.
struct Declared<'d, 'a> {
    id: DataId,
    parameters: Vec<(&'a str, TypeId)>,
    constructors: &'d [Datum<'a>],
}

/// `name` as a name without arguments, and `(name argument ...)` as one with them.
fn application<'d, 'a>(datum: &'d Datum<'a>) -> (&'d Datum<'a>, &'d [Datum<'a>]) {
    datum.list().and_then(<[Datum]>::split_first).unwrap_or((datum, &[]))
}

impl<'a> Parser<'a> {
    pub(super) fn declare_types(&mut self, forms: &[Datum<'a>]) {
        self.declare_built_in();
        let declare = |form: &'_ Datum<'a>| matches!(form.headed(), Some(("data", _)));
        let declared: Vec<Declared> = forms
            .iter()
            .filter(|form| declare(form))
            .filter_map(|form| self.attempt(|parser| parser.declare_data(form)))
            .collect();
        for data in declared {
            self.attempt(|parser| data.constructors.iter().try_for_each(|datum| parser.constructor(&data, datum)));
        }
        self.find_recursion();
    }

    fn declare_built_in(&mut self) {
        self.type_names.extend([("Int", (Head::Int, Span::NONE)), ("String", (Head::String, Span::NONE))]);
        for (name, count, constructors) in
            [("Bool", 0, &["#f", "#t"][..]), ("Unit", 0, &["unit"]), ("Pair", 2, &["mkpair"])]
        {
            let parameters = Vec::from_iter((0..count).map(|_| self.program.types.variable(GENERIC)));
            let data = self.add_data(name, Span::NONE, parameters.clone());
            for (index, &name) in constructors.iter().enumerate() {
                let constructor = Constructor { name: name.into(), fields: parameters.clone() };
                self.program.declarations.data[data].constructors.push(constructor);
                self.names
                    .insert(name, vec![Meaning::Primitive(Primitive::Constructor(ConstructorId { data, index }))]);
            }
        }
    }

    fn add_data(&mut self, name: &'a str, span: Span, parameters: Vec<TypeId>) -> DataId {
        let data = Data { name: name.into(), parameters, constructors: Vec::new(), is_recursive: false };
        let id = self.program.declarations.data.push(data);
        self.type_names.insert(name, (Head::Data(id), span));
        id
    }

    fn declare_data<'d>(&mut self, form: &'d Datum<'a>) -> Parsed<Declared<'d, 'a>> {
        let Some([_, head, constructors @ ..]) = form.list().filter(|items| items.len() > 2) else {
            return Err(malformed(form.span, "(data TYPE CONSTRUCTOR ...)"));
        };
        let (named, written) = application(head);
        let name = expect_name(named)?;
        if self.type_names.get(name).is_some_and(|&(_, first)| first == Span::NONE) || matches!(name, "CInt" | "->") {
            return Err(Diagnostic::error(named.span, format!("`{name}` is a built-in type")));
        }
        if let Some(&(_, first)) = self.type_names.get(name) {
            return Err(defined_twice(name, named.span, first));
        }
        let mut parameters: Vec<(&str, TypeId)> = Vec::new();
        for datum in written {
            let parameter = expect_name(datum)?;
            if let Some(first) = parameters.iter().position(|&(other, _)| other == parameter) {
                return Err(defined_twice(parameter, datum.span, written[first].span));
            }
            parameters.push((parameter, self.program.types.variable(GENERIC)));
        }
        let id = self.add_data(name, named.span, parameters.iter().map(|&(_, variable)| variable).collect());
        Ok(Declared { id, parameters, constructors })
    }

    fn constructor(&mut self, data: &Declared, datum: &Datum<'a>) -> Parsed<()> {
        let (name, fields) = application(datum);
        let fields = fields.iter().map(|field| self.written_type(field, &data.parameters)).collect::<Parsed<_>>()?;
        let constructors = &mut self.program.declarations.data[data.id].constructors;
        let id = ConstructorId { data: data.id, index: constructors.len() };
        constructors.push(Constructor { name: expect_name(name)?.into(), fields });
        self.define(name, Meaning::Primitive(Primitive::Constructor(id)))
    }

    fn find_recursion(&mut self) {
        let Program { types, declarations, .. } = &mut self.program;
        let mut mentions = Vec::new();
        for data in declarations.data.values() {
            let fields = data.constructors.iter().flat_map(|constructor| &constructor.fields);
            let parts = Vec::from_iter(fields.flat_map(|&field| types.parts(field)));
            mentions.push(Vec::from_iter(parts.into_iter().filter_map(|part| match types.head(part) {
                Some(Head::Data(other)) => Some(other.index()),
                _ => None,
            })));
        }
        let component = graph::membership(&graph::components(&mentions));
        for (index, data) in declarations.data.values_mut().enumerate() {
            data.is_recursive = mentions[index].iter().any(|&other| component[other] == component[index]);
        }
    }

    fn written_type(&mut self, datum: &Datum, parameters: &[(&str, TypeId)]) -> Parsed<TypeId> {
        let (named, arguments) = application(datum);
        let name = named.name().ok_or_else(|| Diagnostic::error(named.span, "expected a type"))?;
        let takes = |count: usize| match count == arguments.len() {
            true => Ok(()),
            false => Err(Diagnostic::error(
                datum.span,
                format!("`{name}` takes {}, not {}", counted(count, "type argument"), arguments.len()),
            )),
        };
        if let Some(&(_, variable)) = parameters.iter().find(|&&(parameter, _)| parameter == name) {
            return takes(0).map(|()| variable);
        }
        let head = match (name, self.type_names.get(name)) {
            ("->", _) if arguments.is_empty() => return Err(malformed(datum.span, "(-> PARAMETER ... RESULT)")),
            ("->", _) => Head::Function,
            ("CInt", _) => {
                let error =
                    Diagnostic::error(datum.span, "only a parameter or the result of an `extern` can be a `CInt`");
                return Err(error.note("closures and data hold an `Int`, which C knows as `closure_int`"));
            }
            (_, Some(&(head, _))) => {
                takes(if let Head::Data(id) = head { self.program.declarations.data[id].parameters.len() } else { 0 })?;
                head
            }
            (_, None) => {
                let known = self.type_names.keys().copied().chain(parameters.iter().map(|&(name, _)| name));
                let error = Diagnostic::error(named.span, format!("unknown type `{name}`"));
                return Err(error.suggest(name, known.chain(["CInt"])));
            }
        };
        let arguments = arguments.iter().map(|datum| self.written_type(datum, parameters)).collect::<Parsed<_>>()?;
        Ok(self.program.types.apply(head, arguments, datum.span))
    }

    pub(super) fn declare_extern(&mut self, parts: &[Datum<'a>], span: Span) -> Parsed<()> {
        let wrong = || malformed(span, "(extern NAME (-> PARAMETER ... RESULT))");
        let [name, signature] = parts else { return Err(wrong()) };
        let Some(("->", written @ [_, ..])) = signature.headed() else { return Err(wrong()) };
        let is_c_int = Vec::from_iter(written.iter().map(|datum| datum.name() == Some("CInt")));
        let part = |(datum, &is_c_int): (&Datum, &bool)| match is_c_int {
            true => Ok(self.program.types.apply(Head::Int, Vec::new(), datum.span)),
            false => self.written_type(datum, &[]),
        };
        let arguments = written.iter().zip(&is_c_int).map(part).collect::<Parsed<_>>()?;
        let type_id = self.program.types.apply(Head::Function, arguments, signature.span);
        let declared = Extern { name: expect_name(name)?.into(), span: name.span, type_id, is_c_int };
        let id = self.program.declarations.externs.push(declared);
        self.define(name, Meaning::Primitive(Primitive::Extern(id)))
    }
}
