//! Types, interned so that equal ones have one index.

mod identity;
mod layout;
mod relations;

use std::cell::OnceCell;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use isacc_bits::{Width, mask, signed, wrap};
use isacc_ir::{self as ir, DataLayout};
use rustc_hash::FxHashMap;

pub use layout::{Field, Layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);
entity_impl!(Type);

/// A type that a declaration names: an alias or an enum.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NamedId(u32);
entity_impl!(NamedId);

pub struct Named {
    /// With its namespace.
    pub name: String,
    pub exported: bool,
    /// What an alias stands for, once that is known.
    pub target: Option<Type>,
    /// It is known to stand for a function type, even while it has no target.
    pub is_function: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    Done,
    Never,
    NoMemory,
    Null,
    Opaque,
    Rune,
    Str,
    Undefined,
    Void,
    VariadicList,
    Integer {
        is_signed: bool,
        width: Width,
    },
    Float(Width),
    /// The type of a literal, until its use decides on a real one.
    Flexible(Flexible),
    Alias(NamedId),
    Enum(NamedId, Type),
    Error(Type),
    Pointer {
        target: Type,
        nullable: bool,
    },
    Slice(Type),
    Array(Type, Length),
    Record(Rc<Record>),
    Tuple(Rc<[Type]>),
    /// At least two, in order, none twice.
    Tagged(Rc<[Type]>),
    Function(Rc<Prototype>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flexible {
    /// The least and the greatest literal in the expression.
    Integer(i128, i128),
    /// The greatest.
    Rune(i128),
    Float,
}

impl Flexible {
    pub fn bounds(self) -> (i128, i128) {
        match self {
            Flexible::Integer(least, greatest) => (least, greatest),
            Flexible::Rune(greatest) => (0, greatest),
            Flexible::Float => (0, 0),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Length {
    Known(u64),
    /// `[*]`
    Unbounded,
    /// `[_]`
    Inferred,
    /// That of a literal whose last item repeats, with this many items.
    Expanding(u64),
}

#[derive(PartialEq, Eq, Hash)]
pub struct Record {
    /// An embedded record has no name, and padding is named `_`.
    pub fields: Vec<(Option<Rc<str>>, Type)>,
    pub is_union: bool,
    pub is_packed: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Prototype {
    /// Hare's variadic parameter is here, as a slice.
    pub parameters: Vec<Type>,
    /// For each parameter, where the checker keeps its default value.
    pub defaults: Vec<Option<usize>>,
    pub variadic: Variadic,
    pub result: Type,
}

/// `fn() void`
impl Default for Prototype {
    fn default() -> Prototype {
        Prototype { parameters: Vec::new(), defaults: Vec::new(), variadic: Variadic::No, result: Type::VOID }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variadic {
    No = 0,
    C = 1,
    Hare = 2,
}

const fn integer(is_signed: bool, width: Width) -> Kind {
    Kind::Integer { is_signed, width }
}

macro_rules! builtins {
    ($pointer:ident; $($index:literal $constant:ident $name:literal $kind:expr,)*) => {
        impl Type {
            $(pub const $constant: Type = Type($index);)*

            /// The built-in type that a keyword names.
            pub fn named(word: &str) -> Option<Type> {
                let builtin = match word { $($name => Type::$constant,)* _ => return None };
                (builtin != Type::NULL && builtin != Type::UNDEFINED).then_some(builtin)
            }

            fn builtin_name(self) -> Option<&'static str> {
                [$($name),*].get(self.0 as usize).copied()
            }
        }

        fn builtin_kinds($pointer: Width) -> impl Iterator<Item = Kind> {
            [$($kind),*].into_iter()
        }
    };
}

// Up to `void`, the indices are those that the ABI hashes into tags.
builtins! {
    pointer;
    0 BOOL "bool" Kind::Bool,
    1 DONE "done" Kind::Done,
    2 F32 "f32" Kind::Float(32),
    3 F64 "f64" Kind::Float(64),
    4 I16 "i16" integer(true, 16),
    5 I32 "i32" integer(true, 32),
    6 I64 "i64" integer(true, 64),
    7 I8 "i8" integer(true, 8),
    8 INT "int" integer(true, 32),
    9 NEVER "never" Kind::Never,
    10 NOMEM "nomem" Kind::NoMemory,
    11 NULL "null" Kind::Null,
    12 OPAQUE "opaque" Kind::Opaque,
    13 RUNE "rune" Kind::Rune,
    14 SIZE "size" integer(false, pointer),
    15 STR "str" Kind::Str,
    16 U16 "u16" integer(false, 16),
    17 U32 "u32" integer(false, 32),
    18 U64 "u64" integer(false, 64),
    19 U8 "u8" integer(false, 8),
    20 UINT "uint" integer(false, 32),
    21 UINTPTR "uintptr" integer(false, pointer),
    22 UNDEFINED "@undefined" Kind::Undefined,
    23 VOID "void" Kind::Void,
    24 VALIST "valist" Kind::VariadicList,
}

impl Type {
    pub fn can_store_enum(self) -> bool {
        matches!(builtin_kinds(0).nth(self.0 as usize), Some(Kind::Integer { .. } | Kind::Rune))
    }
}

struct Entry {
    kind: Kind,
    layout: OnceCell<Layout>,
    tag: OnceCell<u32>,
}

pub struct Types {
    pub target: DataLayout,
    pub named: PrimaryMap<NamedId, Named>,
    entries: PrimaryMap<Type, Entry>,
    interned: FxHashMap<Kind, Type>,
}

impl Types {
    pub fn new(target: DataLayout) -> Types {
        let entry = |kind| Entry { kind, layout: OnceCell::new(), tag: OnceCell::new() };
        let entries = builtin_kinds(target.pointer).map(entry).collect();
        Types { target, named: PrimaryMap::new(), entries, interned: FxHashMap::default() }
    }

    pub fn intern(&mut self, kind: Kind) -> Type {
        *self.interned.entry(kind).or_insert_with_key(|kind| {
            self.entries.push(Entry { kind: kind.clone(), layout: OnceCell::new(), tag: OnceCell::new() })
        })
    }

    pub fn pointer_to(&mut self, target: Type) -> Type {
        self.intern(Kind::Pointer { target, nullable: false })
    }

    /// The tagged union of these members; or the only one, or `never` if there is none.
    pub fn union_of(&mut self, members: impl IntoIterator<Item = Type>) -> Type {
        let mut members = self.flattened(members);
        members.sort_unstable();
        members.dedup();
        match members[..] {
            [] => Type::NEVER,
            [only] => only,
            _ => self.intern(Kind::Tagged(members.into())),
        }
    }

    /// A tagged union without a name gives its members.
    pub fn flattened(&self, types: impl IntoIterator<Item = Type>) -> Vec<Type> {
        let mut flat = Vec::new();
        for of in types {
            match self.kind(of) {
                Kind::Tagged(members) => flat.extend(members.iter()),
                _ => flat.push(of),
            }
        }
        flat
    }

    pub fn kind(&self, of: Type) -> &Kind {
        &self.entries[of].kind
    }

    /// The type itself, then each that it is an alias or the error form of.
    fn chain(&self, of: Type) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(of), |&of| match *self.kind(of) {
            Kind::Alias(named) => self.named[named].target,
            Kind::Error(inner) => Some(inner),
            _ => None,
        })
    }

    /// Without aliases and error marks.
    pub fn bare(&self, of: Type) -> Type {
        self.chain(of).last().unwrap_or(of)
    }

    pub fn underlying(&self, of: Type) -> &Kind {
        self.kind(self.bare(of))
    }

    /// Like [`Types::underlying`], and an enum is its storage.
    pub fn storage(&self, of: Type) -> &Kind {
        match self.underlying(of) {
            Kind::Enum(_, storage) => self.kind(*storage),
            other => other,
        }
    }

    pub fn is_error(&self, of: Type) -> bool {
        self.chain(of).any(|link| matches!(self.kind(link), Kind::Error(_) | Kind::NoMemory))
    }

    pub fn may_be_error(&self, of: Type) -> bool {
        self.is_error(of) || self.members(of).is_some_and(|members| members.iter().any(|&member| self.is_error(member)))
    }

    pub fn members(&self, of: Type) -> Option<&Rc<[Type]>> {
        if let Kind::Tagged(members) = self.underlying(of) { Some(members) } else { None }
    }

    /// The target of a pointer, and whether it may be null.
    pub fn pointee(&self, of: Type) -> Option<(Type, bool)> {
        if let Kind::Pointer { target, nullable } = *self.underlying(of) { Some((target, nullable)) } else { None }
    }

    pub fn prototype(&self, of: Type) -> Option<&Rc<Prototype>> {
        if let Kind::Function(prototype) = self.underlying(of) { Some(prototype) } else { None }
    }

    pub fn is_function(&self, of: Type) -> bool {
        match *self.underlying(of) {
            Kind::Alias(named) => self.named[named].is_function,
            ref other => matches!(other, Kind::Function(_)),
        }
    }

    /// Of an array or a slice.
    pub fn element(&self, of: Type) -> Option<Type> {
        if let Kind::Array(element, _) | Kind::Slice(element) = *self.underlying(of) { Some(element) } else { None }
    }

    /// Of an array.
    pub fn length(&self, of: Type) -> Option<Length> {
        if let Kind::Array(_, length) = *self.underlying(of) { Some(length) } else { None }
    }

    pub fn is_slice(&self, of: Type) -> bool {
        matches!(self.underlying(of), Kind::Slice(_))
    }

    pub fn flexible(&self, of: Type) -> Option<Flexible> {
        if let Kind::Flexible(flexible) = *self.kind(of) { Some(flexible) } else { None }
    }

    /// The type that a literal takes when nothing asks for another. Any other type is its own.
    pub fn default_of(&self, of: Type) -> Type {
        match self.flexible(of) {
            Some(Flexible::Integer(..)) => {
                [Type::INT, Type::I64].into_iter().find(|&to| self.is_assignable(to, of)).unwrap_or(Type::U64)
            }
            Some(Flexible::Rune(_)) => Type::RUNE,
            Some(Flexible::Float) => Type::F64,
            None => of,
        }
    }

    pub fn is_integer(&self, of: Type) -> bool {
        matches!(self.storage(of), Kind::Integer { .. } | Kind::Flexible(Flexible::Integer(..) | Flexible::Rune(_)))
    }

    pub fn is_float(&self, of: Type) -> bool {
        matches!(self.underlying(of), Kind::Float(_) | Kind::Flexible(Flexible::Float))
    }

    pub fn is_signed(&self, of: Type) -> bool {
        matches!(self.storage(of), Kind::Integer { is_signed: true, .. } | Kind::Flexible(Flexible::Integer(..)))
    }

    /// The IR's type for a scalar, and `Void` for anything else. A flexible integer has room for any literal.
    pub fn lowered(&self, of: Type) -> ir::Type {
        match *self.storage(of) {
            Kind::Bool => ir::Type::BOOL,
            Kind::Integer { width, .. } => ir::Type::Int(width),
            Kind::Rune => ir::Type::Int(32),
            Kind::Float(width) => ir::Type::Float(width),
            Kind::Flexible(Flexible::Float) => ir::Type::Float(64),
            Kind::Flexible(_) => ir::Type::Int(65),
            Kind::Pointer { target, .. } if self.is_function(target) => self.target.code_pointer_type(),
            Kind::Pointer { .. } | Kind::Null => self.target.pointer_type(),
            _ => ir::Type::Void,
        }
    }

    pub fn is_scalar(&self, of: Type) -> bool {
        self.lowered(of) != ir::Type::Void
    }

    /// A number brought into the range of a scalar type.
    pub fn wrapped(&self, value: i128, of: Type) -> i128 {
        let width = self.lowered(of).width();
        if self.is_signed(of) { signed(wrap(value, width), width) } else { (value as u128 & mask(width)) as i128 }
    }
}
