//! The types of one unit.

use gimli::{self as dw, AttributeValue};
use isacc_ir::debug::{Member, Scalar, Type, TypeId, Types};

use super::entries::Entries;

/// A type that is derived in more steps than this is taken to be derived from itself.
const LONGEST_CHAIN: usize = 256;

const TAGS: [dw::DwTag; 12] = [
    dw::DW_TAG_base_type,
    dw::DW_TAG_pointer_type,
    dw::DW_TAG_array_type,
    dw::DW_TAG_structure_type,
    dw::DW_TAG_union_type,
    dw::DW_TAG_enumeration_type,
    dw::DW_TAG_subroutine_type,
    dw::DW_TAG_typedef,
    dw::DW_TAG_const_type,
    dw::DW_TAG_volatile_type,
    dw::DW_TAG_restrict_type,
    dw::DW_TAG_atomic_type,
];

pub fn read(entries: &mut Entries, types: &mut Types) {
    let indices = Vec::from_iter((0..entries.all.len()).filter(|&index| TAGS.contains(&entries.all[index].tag())));
    entries.types.extend(indices.iter().map(|&index| (index, types.push(Type::Void))));
    for index in indices {
        let converted = entries.convert(index, types);
        types[entries.types[&index]] = converted;
    }
}

pub fn break_cycles(types: &mut Types) {
    for id in types.keys() {
        let inner = |&id: &TypeId| match types[id] {
            Type::Pointer { target: inner, .. }
            | Type::Array { element: inner, .. }
            | Type::Enumeration { underlying: inner, .. }
            | Type::Function { result: inner, .. }
            | Type::Named { of: inner, .. }
            | Type::Constant(inner)
            | Type::Volatile(inner) => Some(inner),
            Type::Void | Type::Scalar { .. } | Type::Record { .. } => None,
        };
        if std::iter::successors(Some(id), inner).nth(LONGEST_CHAIN).is_some() {
            types[id] = Type::Void;
        }
    }
}

impl Entries<'_> {
    fn tagged(&self, index: usize, tag: dw::DwTag) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.children[index].iter().copied().filter(move |&child| self.all[child].tag() == tag)
    }

    fn convert(&self, index: usize, types: &mut Types) -> Type {
        let (name, size, inner) = (self.name(index), self.number(index, dw::DW_AT_byte_size), self.type_of(index));
        match self.all[index].tag() {
            dw::DW_TAG_base_type => {
                Type::Scalar { name: name.unwrap_or_default(), kind: self.scalar(index), size: size.unwrap_or(0) }
            }
            dw::DW_TAG_pointer_type => Type::Pointer { target: inner, size: size.unwrap_or(0) },
            dw::DW_TAG_array_type => {
                let length = |bounds| {
                    self.number(bounds, dw::DW_AT_count)
                        .or_else(|| self.number(bounds, dw::DW_AT_upper_bound)?.checked_add(1))
                };
                let mut lengths = self.tagged(index, dw::DW_TAG_subrange_type).map(length);
                let length = lengths.next().flatten();
                Type::Array {
                    element: lengths.rfold(inner, |element, length| types.push(Type::Array { element, length })),
                    length,
                }
            }
            tag @ (dw::DW_TAG_structure_type | dw::DW_TAG_union_type) => {
                let members = self.tagged(index, dw::DW_TAG_member).map(|member| self.member(member)).collect();
                Type::Record { name, is_union: tag == dw::DW_TAG_union_type, size, members }
            }
            dw::DW_TAG_enumeration_type => {
                let value = |child: usize| match self.all[child].attr_value(dw::DW_AT_const_value)? {
                    AttributeValue::Sdata(value) => Some((self.name(child)?, value.into())),
                    other => Some((self.name(child)?, other.udata_value()?.into())),
                };
                Type::Enumeration {
                    name,
                    underlying: inner,
                    values: self.tagged(index, dw::DW_TAG_enumerator).filter_map(value).collect(),
                }
            }
            dw::DW_TAG_subroutine_type => Type::Function {
                result: inner,
                parameters: self.tagged(index, dw::DW_TAG_formal_parameter).map(|child| self.type_of(child)).collect(),
                is_variadic: self.tagged(index, dw::DW_TAG_unspecified_parameters).next().is_some(),
            },
            dw::DW_TAG_typedef => Type::Named { name: name.unwrap_or_default(), of: inner },
            dw::DW_TAG_const_type => Type::Constant(inner),
            dw::DW_TAG_volatile_type => Type::Volatile(inner),
            _ => Type::Named { name: String::new(), of: inner },
        }
    }

    fn scalar(&self, index: usize) -> Scalar {
        match dw::DwAte(self.number(index, dw::DW_AT_encoding).unwrap_or(0) as u8) {
            dw::DW_ATE_boolean => Scalar::Boolean,
            dw::DW_ATE_float => Scalar::Float,
            dw::DW_ATE_signed_char => Scalar::Character { is_signed: true },
            dw::DW_ATE_unsigned_char => Scalar::Character { is_signed: false },
            other => Scalar::Integer { is_signed: other == dw::DW_ATE_signed },
        }
    }

    fn member(&self, index: usize) -> Member {
        let units = self.number(index, dw::DW_AT_data_member_location).unwrap_or(0);
        let position = self.number(index, dw::DW_AT_data_bit_offset);
        Member {
            name: self.name(index),
            of: self.type_of(index),
            position: position.unwrap_or(units.saturating_mul(self.cpu.data_memory().unit.into())),
            width: self.number(index, dw::DW_AT_bit_size).map(|width| width.clamp(1, isacc_bits::WIDEST.into()) as u32),
        }
    }
}
