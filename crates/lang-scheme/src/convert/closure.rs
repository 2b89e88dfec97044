//! Closure conversion.
//!
//! Each lambda becomes a *worker*, which is called directly wherever it is known. One that is only ever
//! called takes its captives as parameters, and has no closure. Any other gets a record, and an *entry*
//! that stands between the C convention and the worker.

use std::rc::Rc;

use isacc_source::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::job::Work;
use super::{Converted, Converter, Words};
use crate::captives;
use crate::flow::*;
use crate::tree::*;
use crate::types::TypeId;

/// How to call the lambda that a variable is bound to.
pub(super) struct Code {
    pub function: FunctionId,
    /// The variables whose values come before the arguments: the closure, or else what it would hold.
    pub extras: Rc<[VariableId]>,
}

impl<'a> Converter<'a, '_> {
    pub(super) fn lift(&mut self, id: VariableId, lambda: &'a Lambda, extras: Rc<[VariableId]>, span: Span) {
        let Variable { name, type_id, .. } = &self.variables[id];
        let function = self.schedule(name, *type_id, span, Work::Lifted(lambda, extras.clone()));
        self.codes.insert(id, Code { function, extras });
    }

    pub(super) fn lambdas(&mut self, bindings: &'a [Binding]) -> Converted<()> {
        for set in captives::recursive_sets(bindings) {
            let members = Vec::from_iter(set.into_iter().map(|index| &bindings[index]));
            if self.is_value[members[0].variable] {
                self.make_closures(&Vec::from_iter(
                    members.iter().map(|member| (Some(member.variable), &member.value)),
                ))?;
                continue;
            }
            let mut seen = FxHashSet::from_iter(members.iter().map(|member| member.variable));
            let mut extras = Vec::new();
            for captive in members.iter().filter_map(|member| member.value.lambda()).flat_map(|lambda| &lambda.captives)
            {
                let needed = match self.codes.get(captive) {
                    Some(code) if !self.is_value[*captive] => &code.extras[..],
                    _ => std::slice::from_ref(captive),
                };
                extras.extend(needed.iter().copied().filter(|&extra| seen.insert(extra)));
            }
            let extras = Rc::<[VariableId]>::from(extras);
            for Binding { variable, value } in members {
                value.lambda().into_iter().for_each(|lambda| self.lift(*variable, lambda, extras.clone(), value.span));
            }
        }
        Ok(())
    }

    /// Schedules the entry of the closures of a kind, and gives it.
    fn add_entry(&mut self, name: &str, type_id: TypeId, kind: KindId, worker: FunctionId, span: Span) -> FunctionId {
        let has_captives = self.flow.kinds[kind].fields.len() > 1;
        let entry = self.schedule(name, type_id, span, Work::Entry { worker, has_captives });
        self.flow.kinds[kind].worker = Some(worker);
        self.flow.closures.push(Closure { type_id, kind, entry, worker, has_captives });
        entry
    }

    fn empty_closure(&mut self, name: &str, type_id: TypeId, worker: FunctionId, span: Span) -> Constant {
        let kind = self.flow.kinds.push(ObjectKind { fields: vec![Class::Plain], ..ObjectKind::default() });
        Constant::Empty(kind, Some(self.add_entry(name, type_id, kind, worker, span)))
    }

    pub(super) fn function_closure(&mut self, id: VariableId, span: Span) -> Atom {
        let constant = self.function_closures.get(&id).cloned().unwrap_or_else(|| {
            let Variable { name, type_id, span, .. } = &self.variables[id];
            self.empty_closure(&format!("{name}.entry"), *type_id, self.codes[&id].function, *span)
        });
        self.function_closures.insert(id, constant.clone());
        self.constant(constant, Class::Closure, span)
    }

    /// Each mention has a closure of its own, so that one that fails can name its place.
    pub(super) fn primitive_closure(&mut self, primitive: Primitive, type_id: TypeId, span: Span) -> Atom {
        let name = format!("{}.entry", primitive.name(self.layouts.declarations));
        let worker = self.schedule(&name, type_id, span, Work::Primitive(primitive));
        let constant = self.empty_closure(&name, type_id, worker, span);
        self.constant(constant, Class::Closure, span)
    }

    /// Makes the closures of lambdas that all capture one another, or of a single one.
    pub(super) fn make_closures(&mut self, members: &[(Option<VariableId>, &'a Expression)]) -> Converted<Words> {
        let indices =
            FxHashMap::from_iter(members.iter().enumerate().filter_map(|(index, (own, _))| Some(((*own)?, index))));
        let (mut closures, mut ties) = (Words::new(), Vec::new());
        let captives = members.iter().filter_map(|(_, member)| Some(member.lambda()?.captives.len()));
        let link = captives.max().filter(|_| members.len() > 1).map(|most| 1 + most);
        for (index, &(own, expression)) in members.iter().enumerate() {
            let Expression { kind: Kind::Lambda(lambda), type_id, span } = expression else { continue };
            let siblings =
                lambda.captives.iter().enumerate().filter_map(|(at, id)| Some((index, 1 + at, *indices.get(id)?)));
            ties.extend(siblings);
            ties.extend(link.map(|link| (index, link, (index + 1) % members.len())));
            closures.push(self.make_closure(own, lambda, *type_id, &indices, link, *span)?);
        }
        if !ties.is_empty() {
            self.emit(Operation::Tie(ties), closures.clone(), &[], members[0].1.span);
        }
        self.values.extend(indices.into_iter().map(|(variable, index)| (variable, vec![closures[index]])));
        Ok(closures)
    }

    fn make_closure(
        &mut self,
        own: Option<VariableId>,
        lambda: &'a Lambda,
        type_id: TypeId,
        siblings: &FxHashMap<VariableId, usize>,
        link: Option<usize>,
        span: Span,
    ) -> Converted<Atom> {
        let name = own.map_or_else(|| format!("{}.body", lambda.name), |own| self.variables[own].name.to_string());
        if lambda.captives.is_empty() {
            let function = self.schedule(&name, type_id, span, Work::Lifted(lambda, [].into()));
            self.codes.extend(own.map(|own| (own, Code { function, extras: [].into() })));
            let constant = self.empty_closure(&lambda.name, type_id, function, span);
            return Ok(self.constant(constant, Class::Closure, span));
        }
        let is_in_ring = link.is_some();
        let (mut fields, mut operands, mut boxes) = (vec![Class::Plain], vec![Atom::ZERO], Vec::new());
        for captive in &lambda.captives {
            let (class, word, kind) = if siblings.contains_key(captive) {
                (Class::Plain, Atom::ZERO, None)
            } else {
                self.capture(*captive, span)?
            };
            fields.push(class);
            operands.push(word);
            boxes.push(kind);
        }
        fields.resize(link.map_or(fields.len(), |link| link + 1), Class::Plain);
        operands.resize(fields.len(), Atom::ZERO);
        let kind = self.flow.kinds.push(ObjectKind { fields: fields.clone(), worker: None, is_in_ring });
        if is_in_ring {
            self.flow.kinds.push(ObjectKind { fields, ..ObjectKind::default() });
        }
        let function = self.schedule(&name, type_id, span, Work::Closed { lambda, own, kind, boxes });
        self.codes.extend(own.map(|own| (own, Code { function, extras: [own].into() })));
        operands[0] = Atom::Code(self.add_entry(&lambda.name, type_id, kind, function, span));
        let operation = Operation::Construct { kind, can_be_in_frame: !is_in_ring, reuses: None };
        Ok(self.emit(operation, operands, &[Class::Closure], span)[0])
    }

    /// The one word that a closure holds for a variable, and the kind of its box if it needs one.
    fn capture(&mut self, id: VariableId, span: Span) -> Converted<(Class, Atom, Option<KindId>)> {
        let (fields, words) = (self.classes(self.variables[id].type_id, span)?, self.values[&id].clone());
        Ok(match fields[..] {
            [] => (Class::Plain, Atom::ZERO, None),
            [class] => (class, words[0], None),
            _ => {
                let kind = self.flow.kinds.push(ObjectKind { fields, ..ObjectKind::default() });
                let operation = Operation::Construct { kind, can_be_in_frame: true, reuses: None };
                (Class::Object, self.emit(operation, words, &[Class::Object], span)[0], Some(kind))
            }
        })
    }
}
