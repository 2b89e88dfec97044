//! How types relate: compatibility, composites, promotions and common types.

use isacc_bits::{FloatConversion, Resize};
use isacc_ir as ir;

use super::{Kind, Length, Prototype, Rank, Type, Types};

impl Types {
    pub fn compatible(&self, left: Type, right: Type) -> bool {
        left.qualifiers == right.qualifiers && self.compatible_unqualified(left, right)
    }

    pub fn compatible_unqualified(&self, left: Type, right: Type) -> bool {
        if left.plain() == right.plain() {
            return true;
        }
        match (self.kind(left), self.kind(right)) {
            _ if [left.plain(), right.plain()].contains(&Type::NULL_POINTER) => false,
            (Kind::Enum(id), Kind::Integer(_)) => self.enums[id].underlying == Some(right.plain()),
            (Kind::Integer(_), Kind::Enum(_)) => self.compatible_unqualified(right, left),
            (Kind::Pointer(left), Kind::Pointer(right)) => self.compatible(left, right),
            (Kind::Array(_, Length::Fixed(left)), Kind::Array(_, Length::Fixed(right))) if left != right => false,
            (Kind::Array(left, _), Kind::Array(right, _)) => self.compatible(left, right),
            (Kind::Function(left), Kind::Function(right)) => {
                self.compatible_prototypes(&self.prototypes[left], &self.prototypes[right])
            }
            _ => false,
        }
    }

    fn compatible_prototypes(&self, left: &Prototype, right: &Prototype) -> bool {
        let parameters_agree = if left.declared && right.declared {
            left.parameters.len() == right.parameters.len()
                && left.parameters.iter().zip(&right.parameters).all(|(&left, &right)| self.compatible(left, right))
        } else {
            let survives_promotion = |&of: &Type| self.compatible(of, self.promoted_argument(of));
            left.parameters.iter().chain(&right.parameters).all(survives_promotion)
        };
        parameters_agree && left.variadic == right.variadic && self.compatible(left.result, right.result)
    }

    /// All that two compatible types say together.
    pub fn composite(&mut self, left: Type, right: Type) -> Type {
        if left.plain() == right.plain() {
            return left;
        }
        let merged = match (self.kind(left), self.kind(right)) {
            (Kind::Pointer(left), Kind::Pointer(right)) => {
                let target = self.composite(left, right);
                self.pointer(target)
            }
            (Kind::Array(left, length), Kind::Array(right, other)) => {
                let element = self.composite(left, right);
                let prefers_other = length == Length::Unknown || matches!(other, Length::Fixed(_));
                self.array(element, if prefers_other { other } else { length })
            }
            (Kind::Function(left), Kind::Function(right)) => {
                let (left, right) = (self.prototypes[left].clone(), self.prototypes[right].clone());
                let mut merged = Prototype::clone(if left.declared { &left } else { &right });
                merged.result = self.composite(left.result, right.result);
                for (parameter, &other) in merged.parameters.iter_mut().zip(&right.parameters) {
                    *parameter = self.composite(*parameter, other);
                }
                self.function(merged)
            }
            _ => left,
        };
        merged.qualified(left.qualifiers)
    }

    /// The integer promotions.
    pub fn promoted(&self, of: Type) -> Type {
        match self.kind(of) {
            Kind::Enum(id) => self.promoted(self.enums[id].underlying.unwrap_or(Type::UNSIGNED)),
            Kind::Integer(integer) if (Rank::Bool..Rank::Int).contains(&integer.rank) => {
                Type::INT.with_sign(integer.signed || integer.width < self.layout.int || integer.rank == Rank::Bool)
            }
            _ => of.plain(),
        }
    }

    /// The type as which an argument is passed when no prototype gives one.
    pub fn promoted_argument(&self, of: Type) -> Type {
        if of.plain() == Type::FLOAT { Type::DOUBLE } else { self.promoted(of) }
    }

    /// The usual arithmetic conversions, for promoted types.
    pub fn common(&mut self, left: Type, right: Type) -> Type {
        match (self.kind(left), self.kind(right)) {
            _ if left == right => left,
            (Kind::Integer(first), Kind::Integer(second)) => {
                let (higher, lower) = if (first.width, first.rank) >= (second.width, second.rank) {
                    (first, second)
                } else {
                    (second, first)
                };
                let signed = higher.signed && (lower.signed || higher.width > lower.width);
                self.intern_integer(higher.rank, signed, higher.width)
            }
            (Kind::Float(first), Kind::Float(second)) if first < second => right,
            (Kind::Float(_), _) => left,
            _ => right,
        }
    }

    /// The operation that converts one scalar to another; `None` if the bits stay as they are.
    /// A conversion to `_Bool` is a comparison, and is not handled here.
    pub fn conversion(&self, from: Type, to: Type) -> Option<ir::Operation> {
        use ir::Operation::{FloatConvert, Resize as Resized};
        use ir::Type::Float;
        Some(match (self.lowered(from), self.lowered(to)) {
            (source, result) if source == result => return None,
            (Float(_), Float(_)) => FloatConvert(FloatConversion::Resize),
            (Float(_), _) if self.is_signed(to) => FloatConvert(FloatConversion::ToSigned),
            (Float(_), _) => FloatConvert(FloatConversion::ToUnsigned),
            (_, Float(_)) if self.is_signed(from) => FloatConvert(FloatConversion::FromSigned),
            (_, Float(_)) => FloatConvert(FloatConversion::FromUnsigned),
            (source, result) if source.width() > result.width() => Resized(Resize::Truncate),
            _ if self.is_signed(from) => Resized(Resize::SignExtend),
            _ => Resized(Resize::ZeroExtend),
        })
    }
}
