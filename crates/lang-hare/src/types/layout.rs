//! Sizes, alignments and offsets, in address units. Each is worked out when it is first asked for.

use std::rc::Rc;

use isacc_ir::{self as ir, MOST_SCALARS, Returned, Shape};
use rustc_hash::FxHashSet;

use super::{Kind, Length, Record, Type, Types};

#[derive(Default)]
pub struct Layout {
    /// `None` for a type that has no size. It saturates, so that a type too large can be refused.
    pub size: Option<u64>,
    pub alignment: u64,
    /// Of the parts of a tuple or record.
    pub offsets: Vec<u64>,
    /// The named fields of a record, with those of the records that it embeds.
    pub fields: Vec<Field>,
    /// A name that two of them have.
    pub repeated: Option<Rc<str>>,
}

#[derive(Clone)]
pub struct Field {
    pub name: Rc<str>,
    pub offset: u64,
    pub of: Type,
    /// It shares its memory with other fields.
    pub in_union: bool,
}

fn round_up(offset: u64, alignment: u64) -> u64 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

fn plain(size: Option<u64>, alignment: u64) -> Layout {
    Layout { size, alignment, ..Layout::default() }
}

impl Types {
    pub fn layout(&self, of: Type) -> &Layout {
        let bare = self.bare(of);
        self.entries[bare].layout.get_or_init(|| self.lay_out(bare))
    }

    pub fn size(&self, of: Type) -> Option<u64> {
        self.layout(of).size
    }

    /// The size, or zero where there is none.
    pub fn units(&self, of: Type) -> u64 {
        self.size(of).unwrap_or(0)
    }

    pub fn alignment(&self, of: Type) -> u64 {
        self.layout(of).alignment
    }

    /// Where a member lies in any tagged union that has it.
    pub fn payload_offset(&self, member: Type) -> u64 {
        round_up(self.units(Type::U32), self.alignment(member))
    }

    fn lay_out(&self, of: Type) -> Layout {
        let scalar = |of| plain(Some(self.target.size_of(of)), self.target.alignment_of(of));
        match self.kind(of) {
            _ if self.is_scalar(of) => scalar(self.lowered(self.default_of(of))),
            Kind::Void | Kind::Done | Kind::NoMemory => plain(Some(0), 1),
            Kind::Str | Kind::Slice(_) => plain(Some(3 * self.units(Type::SIZE)), self.alignment(Type::SIZE)),
            Kind::VariadicList => plain(Some(self.target.va_list_size), self.alignment(Type::SIZE)),
            &Kind::Array(element, length) => {
                let count = if let Length::Known(count) = length { Some(count) } else { None };
                plain(
                    count.zip(self.size(element)).map(|(count, size)| count.saturating_mul(size)),
                    self.alignment(element),
                )
            }
            Kind::Tuple(parts) => self.lay_out_parts(parts.iter().copied(), false, false),
            Kind::Record(record) => self.lay_out_record(record),
            Kind::Tagged(members) => {
                let alignments = members.iter().map(|&member| self.alignment(member));
                let alignment = alignments.fold(self.alignment(Type::U32), u64::max);
                let ends = members.iter().map(|&member| self.payload_offset(member).saturating_add(self.units(member)));
                plain(ends.max().map(|end| round_up(end, alignment)), alignment)
            }
            _ => plain(None, 1),
        }
    }

    fn lay_out_parts(&self, parts: impl Iterator<Item = Type>, is_union: bool, is_packed: bool) -> Layout {
        let (mut layout, mut end) = (plain(Some(0), 1), 0);
        for part in parts {
            let alignment = self.alignment(part);
            let offset = if is_union { 0 } else { round_up(end, if is_packed { 1 } else { alignment }) };
            end = end.max(offset.saturating_add(self.units(part)));
            layout.offsets.push(offset);
            layout.alignment = layout.alignment.max(alignment);
            layout.size = layout.size.and(self.size(part));
        }
        Layout { size: layout.size.map(|_| if is_packed { end } else { round_up(end, layout.alignment) }), ..layout }
    }

    fn lay_out_record(&self, record: &Record) -> Layout {
        let mut layout = self.lay_out_parts(record.fields.iter().map(|&(_, of)| of), record.is_union, record.is_packed);
        for ((name, of), &offset) in record.fields.iter().zip(&layout.offsets) {
            let (of, in_union) = (*of, record.is_union);
            match name {
                Some(name) if &**name == "_" => {}
                Some(name) => layout.fields.push(Field { name: name.clone(), offset, of, in_union }),
                None => layout.fields.extend(self.layout(of).fields.iter().map(|field| Field {
                    offset: offset.saturating_add(field.offset),
                    in_union: in_union || field.in_union,
                    ..field.clone()
                })),
            }
        }
        let mut seen = FxHashSet::default();
        layout.repeated =
            layout.fields.extract_if(.., |field| !seen.insert(field.name.clone())).last().map(|field| field.name);
        layout
    }

    /// The parts of a tuple or record, with their offsets.
    pub fn parts(&self, of: Type) -> Vec<(u64, Type)> {
        let offsets = self.layout(of).offsets.iter().copied();
        match self.underlying(of) {
            Kind::Tuple(parts) => offsets.zip(parts.iter().copied()).collect(),
            Kind::Record(record) => offsets.zip(record.fields.iter().map(|&(_, of)| of)).collect(),
            _ => Vec::new(),
        }
    }

    /// The alignment that an object of this type is sure to have. Packed records may follow each other anywhere.
    pub fn certain_alignment(&self, of: Type) -> u64 {
        match self.underlying(of) {
            Kind::Record(record) if record.is_packed => 1,
            &Kind::Array(element, _) => self.certain_alignment(element),
            _ => self.alignment(of),
        }
    }

    /// An aggregate as calling conventions see it: a tagged union is a tag and a C union.
    pub fn shape(&self, of: Type) -> Shape {
        let mut scalars = Vec::new();
        if self.list_scalars(of, 0, &mut scalars, &mut (64 * MOST_SCALARS)).is_none() {
            scalars.clear();
        }
        scalars.sort_by_key(|&(offset, scalar)| (offset, scalar.width(), matches!(scalar, ir::Type::Float(_))));
        Shape { size: self.units(of), alignment: self.alignment(of), scalars, returned: Returned::Whole }
    }

    /// `None` once there are too many, or once `steps` run out among unions of unions.
    fn list_scalars(&self, of: Type, at: u64, scalars: &mut Vec<(u64, ir::Type)>, steps: &mut usize) -> Option<()> {
        if self.units(of) == 0 {
            return Some(());
        }
        *steps = steps.checked_sub(1)?;
        let mut list = |(offset, part)| self.list_scalars(part, at + offset, scalars, steps);
        let mut repeat =
            |part| (0..self.units(of)).step_by(self.units(part) as usize).try_for_each(|offset| list((offset, part)));
        match self.underlying(of) {
            &Kind::Array(element, _) => repeat(element),
            Kind::Str | Kind::Slice(_) | Kind::VariadicList => repeat(Type::SIZE),
            Kind::Tuple(_) | Kind::Record(_) => self.parts(of).into_iter().try_for_each(list),
            Kind::Tagged(members) => {
                list((0, Type::U32))?;
                members.iter().try_for_each(|&member| list((self.payload_offset(member), member)))
            }
            _ => {
                let scalar = match self.lowered(of) {
                    ir::Type::BOOL => (at, ir::Type::Int(self.target.unit)),
                    scalar => (at, scalar),
                };
                if !scalars.contains(&scalar) {
                    scalars.push(scalar);
                }
                (scalars.len() <= MOST_SCALARS).then_some(())
            }
        }
    }
}
