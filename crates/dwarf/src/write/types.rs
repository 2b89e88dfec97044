//! Types. Each unit gets those that it mentions, whichever file they came from.

use std::sync::Arc;

use gimli as dw;
use gimli::write::{AttributeValue, UnitEntryId};
use isacc_ir::debug::{Member, Scalar, Type, TypeId, Unit};
use rustc_hash::FxHashMap;

use super::{Writer, text};

#[derive(Default)]
pub struct Written<'a> {
    entries: FxHashMap<(*const Unit, TypeId), UnitEntryId>,
    unfilled: Vec<(&'a Unit, TypeId, UnitEntryId)>,
}

fn tag(of: &Type) -> Option<dw::DwTag> {
    Some(match of {
        Type::Void => return None,
        Type::Scalar { .. } => dw::DW_TAG_base_type,
        Type::Pointer { .. } => dw::DW_TAG_pointer_type,
        Type::Array { .. } => dw::DW_TAG_array_type,
        Type::Record { is_union: false, .. } => dw::DW_TAG_structure_type,
        Type::Record { is_union: true, .. } => dw::DW_TAG_union_type,
        Type::Enumeration { .. } => dw::DW_TAG_enumeration_type,
        Type::Function { .. } => dw::DW_TAG_subroutine_type,
        Type::Named { .. } => dw::DW_TAG_typedef,
        Type::Constant(_) => dw::DW_TAG_const_type,
        Type::Volatile(_) => dw::DW_TAG_volatile_type,
    })
}

fn encoding(kind: Scalar) -> dw::DwAte {
    match kind {
        Scalar::Boolean => dw::DW_ATE_boolean,
        Scalar::Integer { is_signed: true } => dw::DW_ATE_signed,
        Scalar::Integer { is_signed: false } => dw::DW_ATE_unsigned,
        Scalar::Character { is_signed: true } => dw::DW_ATE_signed_char,
        Scalar::Character { is_signed: false } => dw::DW_ATE_unsigned_char,
        Scalar::Float => dw::DW_ATE_float,
    }
}

impl<'a> Writer<'a> {
    fn type_entry(&mut self, unit: &'a Unit, of: TypeId) -> Option<UnitEntryId> {
        let tag = tag(&unit.types[of])?;
        Some(*self.types.entries.entry((unit, of)).or_insert_with(|| {
            let entry = self.unit.add(self.unit.root(), tag);
            self.types.unfilled.push((unit, of, entry));
            entry
        }))
    }

    pub(super) fn set_type(&mut self, entry: UnitEntryId, unit: &'a Unit, of: TypeId) {
        if let Some(target) = self.type_entry(unit, of) {
            self.set(entry, dw::DW_AT_type, AttributeValue::UnitRef(target));
        }
    }

    /// Adds the names that the unit's own file declares, and fills in every type.
    pub(super) fn finish_types(&mut self, own: Option<&'a Arc<Unit>>) {
        if let Some(unit) = own {
            let declared =
                unit.types.iter().filter(|(_, of)| matches!(of, Type::Named { .. } | Type::Enumeration { .. }));
            declared.for_each(|(id, _)| _ = self.type_entry(unit, id));
        }
        while let Some((unit, of, entry)) = self.types.unfilled.pop() {
            self.fill(entry, unit, &unit.types[of]);
        }
    }

    fn set_heading(&mut self, entry: UnitEntryId, name: Option<&String>, size: Option<u64>) {
        name.inspect(|name| self.set(entry, dw::DW_AT_name, text(name)));
        size.inspect(|&size| self.set(entry, dw::DW_AT_byte_size, AttributeValue::Udata(size)));
    }

    fn fill(&mut self, entry: UnitEntryId, unit: &'a Unit, of: &Type) {
        match of {
            Type::Void => {}
            Type::Scalar { name, kind, size } => {
                self.set_heading(entry, Some(name), Some(*size));
                self.set(entry, dw::DW_AT_encoding, AttributeValue::Encoding(encoding(*kind)));
            }
            Type::Pointer { target, size } => {
                self.set_heading(entry, None, Some(*size));
                self.set_type(entry, unit, *target);
            }
            Type::Array { element, length } => {
                self.set_type(entry, unit, *element);
                let bounds = self.unit.add(entry, dw::DW_TAG_subrange_type);
                length.inspect(|&length| self.set(bounds, dw::DW_AT_count, AttributeValue::Udata(length)));
            }
            Type::Record { name, size, members, .. } => {
                self.set_heading(entry, name.as_ref(), *size);
                if size.is_none() {
                    self.set(entry, dw::DW_AT_declaration, AttributeValue::FlagPresent);
                }
                members.iter().for_each(|member| self.member(entry, unit, member));
            }
            Type::Enumeration { name, underlying, values } => {
                let size = if let Type::Scalar { size, .. } = unit.types[*underlying] { Some(size) } else { None };
                self.set_heading(entry, name.as_ref(), size);
                self.set_type(entry, unit, *underlying);
                for (name, value) in values {
                    let enumerator = self.unit.add(entry, dw::DW_TAG_enumerator);
                    let value =
                        u64::try_from(*value).map_or(AttributeValue::Sdata(*value as i64), AttributeValue::Udata);
                    self.set_heading(enumerator, Some(name), None);
                    self.set(enumerator, dw::DW_AT_const_value, value);
                }
            }
            Type::Function { result, parameters, is_variadic } => {
                self.set(entry, dw::DW_AT_prototyped, AttributeValue::FlagPresent);
                self.set_type(entry, unit, *result);
                for &of in parameters {
                    let parameter = self.unit.add(entry, dw::DW_TAG_formal_parameter);
                    self.set_type(parameter, unit, of);
                }
                if *is_variadic {
                    self.unit.add(entry, dw::DW_TAG_unspecified_parameters);
                }
            }
            Type::Named { name, of } => {
                self.set_heading(entry, Some(name), None);
                self.set_type(entry, unit, *of);
            }
            Type::Constant(of) | Type::Volatile(of) => self.set_type(entry, unit, *of),
        }
    }

    fn member(&mut self, record: UnitEntryId, unit: &'a Unit, member: &Member) {
        let entry = self.unit.add(record, dw::DW_TAG_member);
        self.set_heading(entry, member.name.as_ref(), None);
        self.set_type(entry, unit, member.of);
        if let Some(width) = member.width {
            self.set(entry, dw::DW_AT_bit_size, AttributeValue::Udata(width.into()));
            self.set(entry, dw::DW_AT_data_bit_offset, AttributeValue::Udata(member.position));
        } else {
            let offset = member.position / u64::from(self.context.cpu.data_memory().unit);
            self.set(entry, dw::DW_AT_data_member_location, AttributeValue::Udata(offset));
        }
    }
}
