//! Expressions that designate objects, and the operators that act on them: names, members,
//! `*`, `&`, assignment and `sizeof`.

use isacc_bits::Binary;
use isacc_preprocess::Name;
use isacc_source::{Diagnostic, Span};

use super::{Binding, Checked, Checker, Destination, Operator, Reported};
use crate::tree::{BinaryOperation, EntityId, Expression, Flag, Form, Node, Storage};
use crate::types::{BitField, FieldId, Length, Qualifiers, Type};
use crate::warnings::Warning;

impl Checker<'_> {
    pub fn identifier(&mut self, name: Name, span: Span) -> Checked<Expression> {
        match self.ordinary.find(name) {
            Some(Binding::Entity(entity)) => Ok(self.entity(entity, span)),
            Some(Binding::Enumerator(value, of)) => Ok(self.integer(of, value, span)),
            Some(Binding::Typedef(_)) => {
                self.fail(span, format!("expected an expression, found the type `{}`", self.text(name)))
            }
            None => Err(self.undeclared(name, span, "is not declared")),
        }
    }

    /// Reports an unknown name, only the first time that it is met.
    pub fn undeclared(&mut self, name: Name, span: Span, problem: &str) -> Reported {
        if !self.undeclared.insert(name) {
            return Reported;
        }
        let error = Diagnostic::error(span, format!("`{}` {problem}", self.text(name)));
        self.report(error.suggest(self.text(name), self.ordinary.names().map(|known| self.text(known))))
    }

    pub fn entity(&mut self, entity: EntityId, span: Span) -> Expression {
        let usage = &mut self.tree[entity].usage;
        usage.named = true;
        usage.read |= self.unevaluated > 0;
        if self.tree[entity].attributes.has(Flag::Deprecated) {
            self.warn(Warning::Deprecated, span, format!("`{}` is deprecated", self.name_of(entity)));
        }
        self.add(Form::Entity(entity), self.tree[entity].of, span)
    }

    pub fn string(&mut self, elements: Vec<u32>, element: Type, span: Span) -> Expression {
        let of = self.types.array(element, Length::Fixed(elements.len() as u64));
        let string = self.tree.strings.push(elements);
        self.add(Form::String(string), of, span)
    }

    /// The bit-field that an expression designates, or whose value it has.
    pub fn bit_field(&self, expression: Expression) -> Option<BitField> {
        match self.tree[expression].form {
            Form::Member(_, field) => self.types.fields[field].bits,
            Form::Read(inner) | Form::Assign(inner, _) | Form::Update { target: inner, .. } | Form::Comma(_, inner) => {
                self.bit_field(inner)
            }
            _ => None,
        }
    }

    pub fn is_lvalue(&self, expression: Expression) -> bool {
        match self.tree[expression].form {
            Form::Member(record, _) => self.is_lvalue(record),
            form => form.is_place(),
        }
    }

    pub fn dereference(&mut self, operand: Expression, span: Span) -> Checked<Expression> {
        let pointer = self.value(operand)?;
        match self.types.target(self.type_of(pointer)) {
            Some(target) => Ok(self.add(Form::Dereference(pointer), target, span)),
            None => self.wrong_type(pointer, "the operand of `*` must be a pointer"),
        }
    }

    pub fn subscript(&mut self, array: Expression, index: Expression, span: Span) -> Checked<Expression> {
        let (left, right) = (self.decayed(array)?, self.decayed(index)?);
        let (pointer, index) = if self.types.is_pointer(self.type_of(right)) { (right, left) } else { (left, right) };
        if self.types.target(self.type_of(pointer)).is_none_or(|target| self.types.is_function(target)) {
            return self.wrong_type(left, "only an array or a pointer can be indexed");
        }
        let index = self.integer_value(index, "an index")?;
        let address = self.offset_pointer(Binary::Add, pointer, index, span)?;
        self.lint_index(array, index);
        self.dereference(address, span)
    }

    pub fn member(&mut self, base: Expression, name: Name, span: Span) -> Checked<Expression> {
        let of = self.type_of(base);
        if self.types.target(of).is_some_and(|target| self.types.record(target).is_some()) {
            return self.fail(span, format!("`{}` is a pointer; use `->` to reach its members", self.show(of)));
        }
        let (_, id) = self.find_member(of, name, span)?;
        let field = self.types.fields[id];
        let inherited = of.qualifiers.without(Qualifiers::ATOMIC);
        let member = self.add(Form::Member(base, id), field.of.qualified(inherited), self.span_of(base).to(span));
        if field.name.is_some() { Ok(member) } else { self.member(member, name, span) }
    }

    pub fn arrow(&mut self, base: Expression, name: Name, span: Span) -> Checked<Expression> {
        let pointer = self.value(base)?;
        if !self.types.is_pointer(self.type_of(pointer)) {
            return self.wrong_type(pointer, "the left side of `->` must be a pointer");
        }
        let record = self.dereference(pointer, self.span_of(base))?;
        self.member(record, name, span)
    }

    /// The member with this name, or the anonymous member that holds it, with its position.
    pub fn find_member(&mut self, of: Type, name: Name, span: Span) -> Checked<(usize, FieldId)> {
        let record = self.types.record(of);
        if let Some(found) = record.and_then(|record| record.positions.get(&name).map(|&at| (at, record.fields[at]))) {
            return Ok(found);
        }
        let (shown, text) = (self.show(of.plain()), self.text(name));
        let error = match record {
            None => {
                Diagnostic::error(span, format!("`{shown}` is not a struct or union, so it has no member `{text}`"))
            }
            Some(record) if record.size.is_none() => Diagnostic::error(span, format!("`{shown}` is not defined here")),
            Some(record) => Diagnostic::error(span, format!("`{shown}` has no member `{text}`"))
                .suggest(text, record.positions.keys().map(|&known| self.text(known))),
        };
        Err(self.report(error))
    }

    pub fn address(&mut self, place: Expression, span: Span) -> Checked<Expression> {
        if !self.is_lvalue(place) {
            return self.fail(span, "`&` needs an object or a function, and this is only a value");
        }
        if self.bit_field(place).is_some() {
            return self.fail(span, "a bit-field has no address");
        }
        self.refuse_register(place, span)?;
        Ok(self.pointer_to(place, self.type_of(place), span))
    }

    pub(super) fn refuse_register(&mut self, place: Expression, span: Span) -> Checked<()> {
        match self.tree.root(place).filter(|&entity| self.tree[entity].attributes.has(Flag::Register)) {
            Some(entity) => self.fail(span, format!("the register variable `{}` has no address", self.name_of(entity))),
            None => Ok(()),
        }
    }

    /// The address of a place, as a pointer to `target`.
    pub(super) fn pointer_to(&mut self, place: Expression, target: Type, span: Span) -> Expression {
        if let Some(entity) = self.tree.root(place) {
            let usage = &mut self.tree[entity].usage;
            (usage.addressed, usage.read, usage.written) = (true, true, true);
        }
        let pointer = self.types.pointer(target);
        self.add(Form::Address(place), pointer, span)
    }

    pub(super) fn note_read(&mut self, place: Expression) {
        self.lint_access(place);
        let Some(entity) = self.tree.root(place) else { return };
        let (span, repeats) =
            (self.span_of(place), self.function.as_ref().is_some_and(|function| function.may_repeat()));
        let usage = &mut self.tree[entity].usage;
        usage.read = true;
        if !usage.written && self.unevaluated == 0 {
            usage.early_read.get_or_insert((span, repeats));
        }
    }

    /// Checks that a place may be assigned to, and gives its unqualified type.
    pub(super) fn modifiable(&mut self, place: Expression) -> Checked<Type> {
        let Node { of, span, form, .. } = self.tree[place];
        let problem = if !self.is_lvalue(place) {
            "it is a value, not an object".into()
        } else if self.types.element(of).is_some() {
            "it is an array".into()
        } else if !self.types.is_complete(of) {
            format!("it has the type `{}`", self.show(of))
        } else if of.is(Qualifiers::CONST) {
            "it is `const`".into()
        } else if self.types.record(of).is_some_and(|record| record.has_const_member) {
            "it has a `const` member".into()
        } else {
            if let Some(entity) = self.tree.root(place) {
                self.tree[entity].usage.written = true;
            }
            return Ok(of.plain());
        };
        let subject =
            if let Form::Entity(entity) = form { format!("`{}`", self.name_of(entity)) } else { "this".into() };
        self.fail(span, format!("cannot assign to {subject}: {problem}"))
    }

    pub fn assign(&mut self, target: Expression, operand: Expression) -> Checked<Expression> {
        let value = self.value(operand)?;
        let of = self.modifiable(target)?;
        let value = self.coerce(value, of, Destination::Assignment)?;
        self.lint_access(target);
        if let Some(bits) = self.bit_field(target) {
            self.lint_narrowed_constant(value, of, bits.width);
        }
        Ok(self.add(Form::Assign(target, value), of, self.span_of(target).to(self.span_of(operand))))
    }

    /// A compound assignment, `++` or `--`.
    pub fn compound(
        &mut self,
        operator: Operator,
        target: Expression,
        operand: Expression,
        yields_old: bool,
        span: Span,
    ) -> Checked<Expression> {
        self.update(target, operand, yields_old, span, |checker, old, operand| {
            checker.arithmetic(operator, old, operand, span)
        })
    }

    /// Replaces the value of `target` with what `compute` makes of the old one and the operand.
    pub(super) fn update(
        &mut self,
        target: Expression,
        operand: Expression,
        yields_old: bool,
        span: Span,
        compute: impl FnOnce(&mut Self, Expression, Expression) -> Checked<Expression>,
    ) -> Checked<Expression> {
        let operand = self.value(operand)?;
        let operand = if self.bit_field(operand).is_some() { self.promote(operand) } else { operand };
        self.note_read(target);
        let of = self.modifiable(target)?;
        if !self.types.is_scalar(of) {
            return self.wrong_type(target, "this operator needs a number or a pointer");
        }
        let old = self.add(Form::Old, of, self.span_of(target));
        let promoted = if self.bit_field(target).is_some() { self.promoted_type(target) } else { of };
        let old = self.convert(old, promoted);
        let stand_in = match self.tree[operand] {
            Node { form: Form::Constant(_), .. } => operand,
            Node { of, span, .. } => self.add(Form::Operand, of, span),
        };
        let result = compute(self, old, stand_in)?;
        let result = self.coerce(result, of, Destination::Assignment)?;
        let whole = self.span_of(target).to(span).to(self.span_of(operand));
        Ok(self.add(Form::Update { target, operand, result, yields_old }, of, whole))
    }

    /// `sizeof`. As in GNU C, `void` and functions have size 1.
    pub fn size_of(&mut self, of: Type, span: Span) -> Checked<Expression> {
        let size_type = self.types.size_type;
        if let Some(size) = self.types.size(of).or((of.is_void() || self.types.is_function(of)).then_some(1)) {
            return Ok(self.constant(size_type, size.into(), span));
        }
        let (element, count) = match self.types.element(of) {
            Some((element, Length::Fixed(length))) => (element, self.constant(size_type, length.into(), span)),
            Some((element, Length::Variable(length))) => {
                let place = self.add(Form::Entity(self.tree.lengths[length]), size_type, span);
                (element, self.add(Form::Read(place), size_type, span))
            }
            _ => return self.fail(span, format!("the size of `{}` is not known here", self.show(of))),
        };
        let size = self.size_of(element, span)?;
        Ok(self.add(Form::Binary(BinaryOperation::Integer(Binary::Multiply), count, size), size_type, span))
    }

    pub fn size_of_expression(&mut self, operand: Expression, span: Span) -> Checked<Expression> {
        let Node { form, of, .. } = self.tree[operand];
        if form.is_place() && self.bit_field(operand).is_some() {
            return self.fail(span, "`sizeof` cannot be applied to a bit-field");
        }
        if matches!(form, Form::Entity(entity) if self.tree[entity].attributes.has(Flag::ArrayParameter)) {
            self.warn(Warning::SizeofArrayArgument, span, "this array parameter is a pointer, and has the size of one");
        }
        let size = self.size_of(of, span)?;
        Ok(if self.types.is_variable_array(of) { self.after(operand, size) } else { size })
    }

    /// `_Alignof` a type, or an expression of that type.
    pub fn alignment_of(&mut self, of: Type, operand: Option<Expression>, span: Span) -> Expression {
        let alignment = match operand.map(|operand| self.tree[operand].form) {
            Some(Form::Member(_, field)) => self.types.fields[field].alignment,
            Some(Form::Entity(entity)) => self.tree[entity].alignment(&self.types),
            _ => self.types.alignment(of),
        };
        self.constant(self.types.size_type, alignment.into(), span)
    }

    /// Makes the length of a variable array, to be computed where its declarator stands.
    pub fn variable_length(&mut self, count: Option<Expression>, span: Span) -> Length {
        let size_type = self.types.size_type;
        let length = self.add_entity(None, size_type, Storage::Automatic, span);
        if let Some(count) = count {
            let (place, count) = (self.add(Form::Entity(length), size_type, span), self.convert(count, size_type));
            let assignment = self.add(Form::Assign(place, count), size_type, span);
            self.lengths.push(assignment);
        }
        Length::Variable(self.tree.lengths.push(length))
    }
}
