//! Built-in functions, constructors and externs, applied to their arguments.

use std::rc::Rc;

use isacc_bits::{Binary, Comparison};
use isacc_source::Span;

use super::{Converted, Converter, Words};
use crate::builtin::Builtin;
use crate::flow::*;
use crate::layout::{Form, Variant};
use crate::tree::*;
use crate::types::{DataId, TypeId};

impl Converter<'_, '_> {
    pub(super) fn variants(&mut self, type_id: TypeId, data: DataId, span: Span) -> Converted<Rc<[Variant]>> {
        let variants = self.layouts.variants(type_id, data, &mut self.flow.kinds);
        self.check_layouts(span).map(|()| variants)
    }

    pub(super) fn construct(
        &mut self,
        id: ConstructorId,
        type_id: TypeId,
        fields: Words,
        span: Span,
    ) -> Converted<Words> {
        let classes = self.classes(type_id, span)?;
        Ok(match self.variants(type_id, id.data, span)?[id.index].form {
            Form::Zero => vec![Atom::ZERO],
            Form::Boxed(kind) if fields.is_empty() => {
                vec![self.constant(Constant::Empty(kind, None), Class::Object, span)]
            }
            Form::Boxed(kind) => self.emit(
                Operation::Construct { kind, can_be_in_frame: false, reuses: None },
                fields,
                &[Class::Object],
                span,
            ),
            Form::Flat(tag, ref places) => {
                let mut words = vec![Atom::ZERO; classes.len()];
                let tag = tag.map(|tag| (&0, Atom::Number(tag)));
                places.iter().zip(fields).chain(tag).for_each(|(&place, word)| words[place] = word);
                words
            }
        })
    }

    pub(super) fn primitive(
        &mut self,
        primitive: Primitive,
        arguments: Vec<Words>,
        result: TypeId,
        span: Span,
    ) -> Converted<Words> {
        let (mut operands, classes) = (arguments.concat(), self.classes(result, span)?);
        let builtin = match primitive {
            Primitive::Constructor(id) => return self.construct(id, result, operands, span),
            Primitive::Extern(id) => return Ok(self.emit(Operation::Foreign(id), operands, &classes, span)),
            Primitive::Builtin(builtin) => builtin,
        };
        let operation = match builtin {
            Builtin::Add => Operation::Arithmetic(Binary::Add),
            Builtin::Subtract => Operation::Arithmetic(Binary::Subtract),
            Builtin::Multiply => Operation::Arithmetic(Binary::Multiply),
            Builtin::Divide => return Ok(self.divide(Binary::DivideSigned, operands, span)),
            Builtin::Remainder => return Ok(self.divide(Binary::RemainderSigned, operands, span)),
            Builtin::Equal => Operation::Compare(Comparison::Equal),
            Builtin::Less => Operation::Compare(Comparison::LessSigned),
            Builtin::LessOrEqual => Operation::Compare(Comparison::LessOrEqualSigned),
            Builtin::Greater => Operation::Compare(Comparison::GreaterSigned),
            Builtin::GreaterOrEqual => Operation::Compare(Comparison::GreaterOrEqualSigned),
            Builtin::Not => {
                operands.push(Atom::ZERO);
                Operation::Compare(Comparison::Equal)
            }
            Builtin::First => return Ok(operands[..classes.len()].into()),
            Builtin::Second => return Ok(operands[operands.len() - classes.len()..].into()),
            Builtin::Exit => {
                self.end(Transfer::Exit, operands, span);
                self.block = self.new_block();
                return Ok(vec![Atom::ZERO; classes.len()]);
            }
            Builtin::Runtime(routine) => Operation::Runtime(routine),
        };
        Ok(self.emit(operation, operands, &classes, span))
    }

    /// Some CPUs trap when the least number is divided by -1, where this language wraps.
    fn divide(&mut self, binary: Binary, operands: Words, span: Span) -> Words {
        let (dividend, divisor) = (operands[0], operands[1]);
        if matches!(divisor, Atom::Number(..-1 | 1..)) {
            return self.emit(Operation::Arithmetic(binary), operands, &[Class::Plain], span);
        }
        self.emit(Operation::Require("division by zero".into()), vec![divisor], &[], span);
        let (join, factor) = (self.new_block(), Atom::Number(if binary == Binary::DivideSigned { -1 } else { 0 }));
        let ways = [(Binary::Multiply, factor), (binary, divisor)];
        for (block, (binary, right)) in self.switch(divisor, &[-1], span).into_iter().zip(ways) {
            self.block = block;
            let result = self.emit(Operation::Arithmetic(binary), vec![dividend, right], &[Class::Plain], span);
            self.end(Transfer::Jump(join), result, span);
        }
        self.block = join;
        self.add_parameters(join, &[Class::Plain])
    }
}
