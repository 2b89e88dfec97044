//! Structures and unions: where their members lie, by GCC's rules for System V targets.
//!
//! Members are first placed in bits. Each bit-field then gets a *container*: the integer that
//! is loaded and stored to reach it, which never covers a member that is not a bit-field.

use cranelift_entity::entity_impl;
use isacc_bits::{Endian, WIDEST, Width};
use isacc_preprocess::Name;
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::{Kind, Qualifiers, Type, Types};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldId(u32);
entity_impl!(FieldId, "field");

#[derive(Debug, Default)]
pub struct Record {
    pub tag: Option<Name>,
    pub is_union: bool,
    /// Its opening brace has been seen.
    pub is_defined: bool,
    /// `None` until the closing brace.
    pub size: Option<u64>,
    pub alignment: u64,
    /// Without unnamed bit-fields.
    pub fields: Vec<FieldId>,
    /// The position in `fields` of each name, or of the anonymous member that holds it.
    pub positions: FxHashMap<Name, usize>,
    pub has_const_member: bool,
    pub has_long_double: bool,
    pub depth: u32,
    pub returned: isacc_ir::Returned,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: Option<Name>,
    pub of: Type,
    /// Of the member, or of a bit-field's container.
    pub offset: u64,
    pub alignment: u64,
    pub bits: Option<BitField>,
}

#[derive(Clone, Copy, Debug)]
pub struct BitField {
    pub container: Width,
    /// The significance of the field's lowest bit within the container.
    pub shift: Width,
    pub width: Width,
}

/// A member as it was declared.
pub struct Member {
    pub name: Option<Name>,
    pub of: Type,
    pub width: Option<Width>,
    pub alignment: Option<u64>,
    pub packed: bool,
    pub is_status: bool,
    pub span: Span,
}

impl Member {
    pub fn unnamed(of: Type, span: Span) -> Member {
        Member { name: None, of, width: None, alignment: None, packed: false, is_status: false, span }
    }
}

/// What attributes and `#pragma pack` say about a whole record.
#[derive(Default)]
pub struct Packing {
    pub packed: bool,
    pub alignment: Option<u64>,
    pub limit: Option<u64>,
    /// The ABI lets unnamed bit-fields raise its alignment.
    pub counts_unnamed: bool,
}

impl Types {
    pub fn add_record(&mut self, tag: Option<Name>, is_union: bool) -> Type {
        let id = self.records.push(Record { tag, is_union, alignment: 1, ..Record::default() });
        self.intern(Kind::Record(id))
    }

    /// Completes a record, or says why that cannot be done.
    pub fn lay_out(&mut self, id: RecordId, members: &[Member], packing: &Packing) -> Result<(), &'static str> {
        let unit = u64::from(self.layout.unit);
        let is_union = self.records[id].is_union;
        let (mut end, mut alignment) = (0, packing.alignment.unwrap_or(1));
        let mut starts = Vec::with_capacity(members.len());
        for member in members {
            let start = self.place(member, if is_union { 0 } else { end }, packing);
            let bits = member.width.map_or_else(|| self.size(member.of).unwrap_or(0) * unit, u64::from);
            end = end.max(start + bits);
            if end.div_ceil(unit) > self.largest_size() {
                return Err("this type is too large for the target's address space");
            }
            if member.name.is_some() || member.width.is_none() || packing.counts_unnamed {
                alignment = alignment.max(self.member_alignment(member, packing));
            }
            starts.push(start);
        }
        let size = end.div_ceil(unit).next_multiple_of(alignment);
        let mut first = 0;
        let is_bits = |member: &Member| member.width.is_some_and(|width| width > 0);
        for run in members.chunk_by(|left, right| is_bits(left) && is_bits(right)) {
            let after = first + run.len();
            let limit = if is_union { size } else { starts.get(after).map_or(size, |start| start / unit) };
            for (member, &start) in run.iter().zip(&starts[first..]) {
                let alignment = self.member_alignment(member, packing);
                let mut field = Field { name: member.name, of: member.of, offset: start / unit, alignment, bits: None };
                if let Some(width) = member.width {
                    if member.name.is_none() {
                        continue;
                    }
                    self.contain(&mut field, start, width, starts[first] / unit..limit)?;
                }
                self.add_field(id, field);
            }
            first = after;
        }
        (self.records[id].size, self.records[id].alignment) = (Some(size), alignment);
        Ok(())
    }

    fn member_alignment(&self, member: &Member, packing: &Packing) -> u64 {
        let natural = if member.packed || packing.packed { 1 } else { self.alignment(member.of) };
        natural.max(member.alignment.unwrap_or(1)).min(packing.limit.unwrap_or(u64::MAX))
    }

    /// The first bit of a member, given the first free one.
    fn place(&self, member: &Member, free: u64, packing: &Packing) -> u64 {
        let unit = u64::from(self.layout.unit);
        let natural = self.alignment(member.of) * unit;
        match member.width {
            None => free.next_multiple_of(self.member_alignment(member, packing) * unit),
            Some(0) => free.next_multiple_of(natural),
            Some(width) => {
                let free = member.alignment.map_or(free, |alignment| free.next_multiple_of(alignment * unit));
                let straddles = free % natural + u64::from(width) > self.size(member.of).unwrap_or(0) * unit;
                let is_packed = member.packed || packing.packed || packing.limit.is_some();
                if straddles && !is_packed { free.next_multiple_of(natural) } else { free }
            }
        }
    }

    /// Chooses a container within `room`. The declared type comes first, because device
    /// registers are declared with the width at which they must be accessed.
    fn contain(
        &self,
        field: &mut Field,
        start: u64,
        width: Width,
        room: std::ops::Range<u64>,
    ) -> Result<(), &'static str> {
        let unit = u64::from(self.layout.unit);
        let (first, end) = (start / unit, (start + u64::from(width)).div_ceil(unit));
        let declared = self.size(field.of).filter(|_| self.width(field.of) <= self.layout.word);
        let sizes = declared.into_iter().chain([1, 2, 4, 8]).filter(|size| size * unit <= WIDEST.into());
        let mut windows = sizes.map(|size| (first - first % size, size));
        let fits = |&(offset, size): &(u64, u64)| offset >= room.start && (end..=room.end).contains(&(offset + size));
        let (offset, size) = windows.find(fits).unwrap_or((first, end - first));
        let (container, position) = ((size * unit) as Width, (start - offset * unit) as Width);
        if container > WIDEST {
            return Err("a packed bit-field may span at most 128 bits");
        }
        let shift = if self.layout.endian == Endian::Little { position } else { container - position - width };
        (field.offset, field.bits) = (offset, Some(BitField { container, shift, width }));
        Ok(())
    }

    fn add_field(&mut self, id: RecordId, field: Field) {
        let mut inner = field.of;
        while let Some((element, _)) = self.element(inner) {
            inner = element;
        }
        let is_const = inner.is(Qualifiers::CONST) || self.record(inner).is_some_and(|record| record.has_const_member);
        let (names, depth) = (self.names_declared(field.name, field.of), self.depth(field.of));
        let has_long_double = self.holds_long_double(inner);
        let record = &mut self.records[id];
        record.has_long_double |= has_long_double;
        record.positions.extend(names.into_iter().map(|name| (name, record.fields.len())));
        record.has_const_member |= is_const;
        record.depth = record.depth.max(depth + 1);
        record.fields.push(self.fields.push(field));
    }

    pub fn holds_long_double(&self, of: Type) -> bool {
        match self.element(of) {
            Some((element, _)) => self.holds_long_double(element),
            None => of.plain() == Type::LONG_DOUBLE || self.record(of).is_some_and(|record| record.has_long_double),
        }
    }

    /// A member's own name, or all those inside an anonymous one.
    pub fn names_declared(&self, name: Option<Name>, of: Type) -> smallvec::SmallVec<[Name; 2]> {
        let inside = self.record(of).filter(|_| name.is_none()).into_iter().flat_map(|record| record.positions.keys());
        let mut names: smallvec::SmallVec<_> = inside.copied().chain(name).collect();
        names.sort_unstable();
        names
    }
}
