//! C's types. Each unqualified type is stored once, so a [`Type`] is a small handle and equal
//! handles mean the same type.
//!
//! The qualifiers of an array's elements are kept on the array's own handle. Every size comes
//! from the [`DataLayout`], and counts address units.

mod record;
mod relations;
mod show;

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::{Width, mask, mask_u64, signed};
use isacc_ir::{self as ir, DataLayout};
use isacc_preprocess::Name;
use rustc_hash::FxHashMap;

pub use record::{BitField, Field, FieldId, Member, Packing, Record, RecordId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers(u8);

impl Qualifiers {
    pub const NONE: Qualifiers = Qualifiers(0);
    pub const CONST: Qualifiers = Qualifiers(1);
    pub const VOLATILE: Qualifiers = Qualifiers(2);
    pub const RESTRICT: Qualifiers = Qualifiers(4);
    pub const ATOMIC: Qualifiers = Qualifiers(8);

    pub fn contains(self, other: Qualifiers) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn with(self, other: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 | other.0)
    }

    pub fn without(self, other: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 & !other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    index: u32,
    pub qualifiers: Qualifiers,
    /// The logarithm of an alignment that a `typedef` put in place of the natural one.
    alignment: Option<u8>,
}

impl Type {
    pub const VOID: Type = Type::at(0);
    pub const BOOL: Type = Type::at(1);
    pub const CHAR: Type = Type::at(2);
    pub const SIGNED_CHAR: Type = Type::at(3);
    pub const SHORT: Type = Type::at(5);
    pub const INT: Type = Type::at(7);
    pub const UNSIGNED: Type = Type::at(8);
    pub const LONG: Type = Type::at(9);
    pub const LONG_LONG: Type = Type::at(11);
    pub const FLOAT: Type = Type::at(13);
    pub const DOUBLE: Type = Type::at(14);
    pub const LONG_DOUBLE: Type = Type::at(15);
    pub const VOID_POINTER: Type = Type::at(16);
    /// `nullptr_t`: a `void *` that is compatible with no other type.
    pub const NULL_POINTER: Type = Type::at(17);

    const fn at(index: u32) -> Type {
        Type { index, qualifiers: Qualifiers::NONE, alignment: None }
    }

    /// One of the five signed constants above, or the unsigned type that follows it.
    pub fn with_sign(self, signed: bool) -> Type {
        Type::at(self.index + u32::from(!signed))
    }

    pub fn plain(self) -> Type {
        Type::at(self.index)
    }

    pub fn qualified(self, qualifiers: Qualifiers) -> Type {
        Type { qualifiers: self.qualifiers.with(qualifiers), ..self }
    }

    pub fn aligned(self, alignment: u64) -> Type {
        Type { alignment: Some(alignment.trailing_zeros() as u8), ..self }
    }

    pub fn is(self, qualifiers: Qualifiers) -> bool {
        self.qualifiers.contains(qualifiers)
    }

    pub fn is_void(self) -> bool {
        self.plain() == Type::VOID
    }
}

/// Orders integer types of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    /// What a bit-field that is wider than `int` is promoted to.
    Field,
    /// `_BitInt`, which is never promoted.
    Precise,
    Bool,
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub rank: Rank,
    pub signed: bool,
    pub width: Width,
}

impl Integer {
    pub fn highest(self) -> u128 {
        mask(self.width - u32::from(self.signed))
    }

    pub fn holds(self, value: i128) -> bool {
        if value < 0 { self.signed && !value as u128 <= self.highest() } else { value as u128 <= self.highest() }
    }

    /// The number that these bits stand for. The upper half of 128 unsigned bits saturates.
    pub fn value(self, bits: u128) -> i128 {
        if self.signed { signed(bits, self.width) } else { i128::try_from(bits).unwrap_or(i128::MAX) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Precision {
    Float,
    Double,
    LongDouble,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    Unknown,
    Variable(LengthId),
}

/// A length that is computed at run time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LengthId(u32);
entity_impl!(LengthId, "length");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prototype {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub variadic: bool,
    /// False for `()` and old-style definitions, which say nothing about parameters.
    pub declared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PrototypeId(u32);
entity_impl!(PrototypeId, "prototype");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EnumId(u32);
entity_impl!(EnumId, "enum");

#[derive(Debug)]
pub struct Enum {
    pub tag: Option<Name>,
    /// `None` until the closing brace, unless the specifier fixes it.
    pub underlying: Option<Type>,
    pub values: Vec<(Name, i128)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Integer(Integer),
    Float(Precision),
    Enum(EnumId),
    Pointer(Type),
    Array(Type, Length),
    Function(PrototypeId),
    Record(RecordId),
}

struct Entry {
    kind: Kind,
    depth: u32,
    parts: u32,
    variably_modified: bool,
}

pub struct Types {
    pub layout: DataLayout,
    pub records: PrimaryMap<RecordId, Record>,
    pub fields: PrimaryMap<FieldId, Field>,
    pub enums: PrimaryMap<EnumId, Enum>,
    /// `size_t`
    pub size_type: Type,
    /// `ptrdiff_t`
    pub difference_type: Type,
    entries: Vec<Entry>,
    handles: FxHashMap<Kind, Type>,
    prototypes: PrimaryMap<PrototypeId, Rc<Prototype>>,
    functions: FxHashMap<Rc<Prototype>, Type>,
}

impl Types {
    pub fn new(layout: DataLayout) -> Types {
        let mut types = Types {
            layout: layout.clone(),
            records: PrimaryMap::new(),
            fields: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            size_type: Type::VOID,
            difference_type: Type::VOID,
            entries: Vec::new(),
            handles: FxHashMap::default(),
            prototypes: PrimaryMap::new(),
            functions: FxHashMap::default(),
        };
        // In the order of the constants of `Type`.
        types.intern(Kind::Void);
        types.intern_integer(Rank::Bool, false, layout.unit);
        types.intern_integer(Rank::PlainChar, layout.char_is_signed, layout.unit);
        let ranks = [Rank::Char, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong];
        for (rank, width) in
            ranks.into_iter().zip([layout.unit, layout.short, layout.int, layout.long, layout.long_long])
        {
            types.intern_integer(rank, true, width);
            types.intern_integer(rank, false, width);
        }
        for precision in [Precision::Float, Precision::Double, Precision::LongDouble] {
            types.intern(Kind::Float(precision));
        }
        types.pointer(Type::VOID);
        types.add_entry(Kind::Pointer(Type::VOID));
        types.size_type = types.integer_of_width(layout.pointer, false);
        types.difference_type = types.integer_of_width(layout.pointer, true);
        types
    }

    pub fn intern(&mut self, kind: Kind) -> Type {
        if let Some(&known) = self.handles.get(&kind) {
            return known;
        }
        let handle = self.add_entry(kind);
        self.handles.insert(kind, handle);
        handle
    }

    fn add_entry(&mut self, kind: Kind) -> Type {
        let (inner, parameters) = match kind {
            Kind::Array(inner, _) | Kind::Pointer(inner) => (Some(inner), &[][..]),
            Kind::Function(id) => (Some(self.prototypes[id].result), &self.prototypes[id].parameters[..]),
            _ => (None, &[][..]),
        };
        let inside = inner.iter().chain(parameters);
        self.entries.push(Entry {
            kind,
            depth: 1 + inside.clone().map(|&part| self.depth(part)).max().unwrap_or(0),
            parts: inside.map(|&part| self.parts(part)).fold(1, u32::saturating_add),
            variably_modified: matches!(kind, Kind::Array(_, Length::Variable(_)))
                || inner.is_some_and(|inner| self.is_variably_modified(inner)),
        });
        Type::at(self.entries.len() as u32 - 1)
    }

    pub fn intern_integer(&mut self, rank: Rank, signed: bool, width: Width) -> Type {
        self.intern(Kind::Integer(Integer { rank, signed, width }))
    }

    pub fn pointer(&mut self, target: Type) -> Type {
        self.intern(Kind::Pointer(target))
    }

    pub fn array(&mut self, element: Type, length: Length) -> Type {
        self.intern(Kind::Array(Type { qualifiers: Qualifiers::NONE, ..element }, length)).qualified(element.qualifiers)
    }

    pub fn function(&mut self, prototype: Prototype) -> Type {
        if let Some(&known) = self.functions.get(&prototype) {
            return known;
        }
        let prototype = Rc::new(prototype);
        let id = self.prototypes.push(prototype.clone());
        let handle = self.intern(Kind::Function(id));
        self.functions.insert(prototype, handle);
        handle
    }

    /// The narrowest standard type with at least this width; `int` among equals.
    pub fn integer_at_least(&self, width: Width, signed: bool) -> Option<Type> {
        let width_of = |candidate: &Type| self.arithmetic_integer(*candidate).width;
        let candidates = [Type::INT, Type::SIGNED_CHAR, Type::SHORT, Type::LONG, Type::LONG_LONG];
        let found = candidates.into_iter().filter(|candidate| width_of(candidate) >= width).min_by_key(width_of);
        found.map(|found| found.with_sign(signed))
    }

    /// A standard type if one has exactly this width, and otherwise a `_BitInt`.
    pub fn integer_of_width(&mut self, width: Width, signed: bool) -> Type {
        let exact = self.integer_at_least(width, signed).filter(|&found| self.width(found) == width);
        exact.unwrap_or_else(|| self.intern_integer(Rank::Precise, signed, width))
    }

    pub fn enumerations(&self) -> impl Iterator<Item = Type> + '_ {
        (0..self.entries.len() as u32).map(Type::at).filter(|&of| matches!(self.kind(of), Kind::Enum(_)))
    }

    pub fn kind(&self, of: Type) -> Kind {
        self.entries[of.index as usize].kind
    }

    /// How many types lie inside one another here, which bounds every recursion over types.
    pub fn depth(&self, of: Type) -> u32 {
        self.record(of).map_or(self.entries[of.index as usize].depth, |record| record.depth)
    }

    /// How many types this one spells out, which bounds the work of comparing it. A record counts as one.
    pub fn parts(&self, of: Type) -> u32 {
        self.entries[of.index as usize].parts
    }

    pub fn is_variably_modified(&self, of: Type) -> bool {
        self.entries[of.index as usize].variably_modified
    }

    /// Whether the size is known only at run time.
    pub fn is_variable_array(&self, of: Type) -> bool {
        self.is_variably_modified(of)
            && self
                .element(of)
                .is_some_and(|(inner, length)| matches!(length, Length::Variable(_)) || self.is_variable_array(inner))
    }

    /// Looks through an enumeration.
    pub fn integer(&self, of: Type) -> Option<Integer> {
        match self.kind(of) {
            Kind::Integer(integer) => Some(integer),
            Kind::Enum(id) => self.integer(self.enums[id].underlying.unwrap_or(Type::UNSIGNED)),
            _ => None,
        }
    }

    /// The integer as which a scalar's bits are handled; a pointer is unsigned.
    pub fn arithmetic_integer(&self, of: Type) -> Integer {
        self.integer(of).unwrap_or_else(|| Integer { rank: Rank::Precise, signed: false, width: self.width(of) })
    }

    pub fn is_signed(&self, of: Type) -> bool {
        self.integer(of).is_some_and(|integer| integer.signed)
    }

    pub fn is_integer(&self, of: Type) -> bool {
        matches!(self.kind(of), Kind::Integer(_) | Kind::Enum(_))
    }

    pub fn is_float(&self, of: Type) -> bool {
        matches!(self.kind(of), Kind::Float(_))
    }

    pub fn is_arithmetic(&self, of: Type) -> bool {
        self.is_integer(of) || self.is_float(of)
    }

    pub fn is_pointer(&self, of: Type) -> bool {
        self.target(of).is_some()
    }

    pub fn is_scalar(&self, of: Type) -> bool {
        self.is_arithmetic(of) || self.is_pointer(of)
    }

    pub fn is_aggregate(&self, of: Type) -> bool {
        matches!(self.kind(of), Kind::Array(..) | Kind::Record(_))
    }

    pub fn is_function(&self, of: Type) -> bool {
        matches!(self.kind(of), Kind::Function(_))
    }

    /// What a pointer points to.
    pub fn target(&self, of: Type) -> Option<Type> {
        if let Kind::Pointer(target) = self.kind(of) { Some(target) } else { None }
    }

    pub fn element(&self, of: Type) -> Option<(Type, Length)> {
        if let Kind::Array(element, length) = self.kind(of) {
            Some((element.qualified(of.qualifiers), length))
        } else {
            None
        }
    }

    pub fn prototype(&self, of: Type) -> Option<&Rc<Prototype>> {
        if let Kind::Function(id) = self.kind(of) { Some(&self.prototypes[id]) } else { None }
    }

    pub fn record(&self, of: Type) -> Option<&Record> {
        if let Kind::Record(id) = self.kind(of) { Some(&self.records[id]) } else { None }
    }

    /// The IR's type for a scalar; `Void` for anything else.
    pub fn lowered(&self, of: Type) -> ir::Type {
        match self.kind(of) {
            Kind::Integer(_) | Kind::Enum(_) => ir::Type::Int(self.arithmetic_integer(of).width),
            Kind::Float(Precision::Float) => ir::Type::Float(32),
            Kind::Float(_) => ir::Type::Float(self.layout.double),
            Kind::Pointer(target) if self.is_function(target) => self.layout.code_pointer_type(),
            Kind::Pointer(_) => self.layout.pointer_type(),
            Kind::Void | Kind::Array(..) | Kind::Function(_) | Kind::Record(_) => ir::Type::Void,
        }
    }

    pub fn width(&self, of: Type) -> Width {
        self.lowered(of).width()
    }

    /// `None` for an incomplete type, a function, or an array of variable size.
    pub fn size(&self, of: Type) -> Option<u64> {
        match self.kind(of) {
            Kind::Array(element, Length::Fixed(length)) => Some(self.size(element)?.saturating_mul(length)),
            Kind::Record(id) => self.records[id].size,
            Kind::Enum(id) => self.size(self.enums[id].underlying?),
            Kind::Void | Kind::Array(..) | Kind::Function(_) => None,
            _ => Some(self.layout.size_of(self.lowered(of))),
        }
    }

    pub fn is_complete(&self, of: Type) -> bool {
        match self.kind(of) {
            Kind::Array(_, length) => length != Length::Unknown,
            _ => self.size(of).is_some(),
        }
    }

    pub fn alignment(&self, of: Type) -> u64 {
        match (of.alignment, self.kind(of)) {
            (Some(logarithm), _) => 1 << logarithm,
            (None, Kind::Array(element, _)) => self.alignment(element),
            (None, Kind::Record(id)) => self.records[id].alignment,
            (None, _) => self.layout.alignment_of(self.lowered(of)),
        }
    }

    /// The greatest size of an object: what `size_t` holds, with room to count its bits in 64.
    pub fn largest_size(&self) -> u64 {
        mask_u64(self.layout.pointer.min(56))
    }
}
