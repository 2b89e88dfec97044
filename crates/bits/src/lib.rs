//! The meaning of bit-vector operations, shared by instruction effects and the IR.
//!
//! A value is a `u128` whose bits above its width are zero. Every function here expects
//! its inputs in that form and returns its result in it.

mod float;
mod integer;

pub use float::{
    Exceptions, FloatBinary, FloatComparison, FloatConversion, FloatFunction, FloatOperation, FloatRules, FloatUnary,
    NanChoice, Rounding,
};
pub use integer::{Binary, Comparison, Resize, Unary};

/// A number of bits, from 1 to [`WIDEST`].
pub type Width = u32;

pub const WIDEST: Width = 128;

/// The order in which the address units of a wider value lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// The significance, from 0, of the part that lies at `position` among `count` parts.
    /// The mapping is its own inverse.
    #[inline]
    pub fn significance(self, position: usize, count: usize) -> usize {
        match self {
            Endian::Little => position,
            Endian::Big => count - 1 - position,
        }
    }
}

/// The value whose low `width` bits are set; `width` may be zero.
#[inline]
pub fn mask(width: Width) -> u128 {
    u128::MAX.checked_shr(WIDEST.saturating_sub(width)).unwrap_or(0)
}

/// The low 64 bits of [`mask`], for addresses and units.
#[inline]
pub fn mask_u64(width: Width) -> u64 {
    mask(width) as u64
}

#[inline]
pub fn sign_bit(width: Width) -> u128 {
    1 << (width - 1)
}

/// Reads the low `width` bits as a two's-complement number.
#[inline]
pub fn signed(value: u128, width: Width) -> i128 {
    ((value << (WIDEST - width)) as i128) >> (WIDEST - width)
}

/// The low `width` bits of a two's-complement number.
#[inline]
pub fn wrap(value: i128, width: Width) -> u128 {
    value as u128 & mask(width)
}

/// Declares an operation enum together with the names that text forms use for it.
macro_rules! operations {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$inner])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            pub fn named(name: &str) -> Option<$name> {
                Self::ALL.iter().copied().find(|operation| operation.name() == name)
            }
        }
    };
}
use operations;
