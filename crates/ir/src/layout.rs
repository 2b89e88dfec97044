//! Value types, and the sizes that a target gives to data.

use isacc_bits::{Endian, Width, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of an instruction that defines no value of its own.
    Void,
    /// An integer or pointer of 1 to 128 bits.
    Int(Width),
    /// An IEEE float of 32 or 64 bits.
    Float(Width),
}

impl Type {
    pub const BOOL: Type = Type::Int(1);

    pub fn width(self) -> Width {
        match self {
            Type::Void => 0,
            Type::Int(width) | Type::Float(width) => width,
        }
    }
}

/// All that front ends and the optimizer know about a target's data.
///
/// The C integer types and both kinds of pointer are whole numbers of address units. Nothing
/// here need be a power of two: a 24-bit CPU has a 72-bit `long long`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DataLayout {
    /// Bits in an address unit of data memory, which is a `char`; 8 to 32.
    pub unit: Width,
    /// Bits in a general register.
    pub word: Width,
    pub endian: Endian,
    pub char_is_signed: bool,
    pub short: Width,
    pub int: Width,
    pub long: Width,
    pub long_long: Width,
    /// The width of `double` and `long double`: 64, or 32. A `float` always has 32 bits.
    pub double: Width,
    /// The width of data pointers and of `size_t`. It may be less than that of `int`.
    pub pointer: Width,
    /// The width of the address of a function or label.
    pub code_pointer: Width,
    pub wchar: Width,
    pub wchar_is_signed: bool,
    /// The greatest alignment of any scalar, in units; a power of two.
    pub largest_alignment: u64,
    /// The size of a `va_list` in units. It is aligned like a pointer.
    pub va_list_size: u64,
}

impl DataLayout {
    /// The common little-endian layout with 32-bit `int`, `long` and pointers.
    pub const ILP32: DataLayout = DataLayout {
        unit: 8,
        word: 32,
        endian: Endian::Little,
        char_is_signed: true,
        short: 16,
        int: 32,
        long: 32,
        long_long: 64,
        double: 64,
        pointer: 32,
        code_pointer: 32,
        wchar: 32,
        wchar_is_signed: true,
        largest_alignment: 8,
        va_list_size: 4,
    };

    pub fn pointer_type(&self) -> Type {
        Type::Int(self.pointer)
    }

    pub fn code_pointer_type(&self) -> Type {
        Type::Int(self.code_pointer)
    }

    /// The units that a value takes in memory. One that does not fill them is stored zero-extended.
    pub fn size_of(&self, value: Type) -> u64 {
        value.width().div_ceil(self.unit).into()
    }

    /// The `count` units that hold the low bits of a value, in memory order.
    #[inline]
    pub fn split(&self, value: u128, count: usize) -> impl Iterator<Item = u32> + use<> {
        let (unit, endian) = (self.unit, self.endian);
        let shift = move |position| endian.significance(position, count) as Width * unit;
        (0..count).map(move |position| (value.unbounded_shr(shift(position)) & mask(unit)) as u32)
    }

    /// Fills `units` with the low bits of a value.
    #[inline]
    pub fn store(&self, units: &mut [u32], value: u128) {
        let parts = self.split(value, units.len());
        units.iter_mut().zip(parts).for_each(|(unit, part)| *unit = part);
    }

    /// The value that units hold together; bits beyond 128 are lost.
    #[inline]
    pub fn join(&self, units: impl ExactSizeIterator<Item = u32>) -> u128 {
        let count = units.len();
        let shift = |position| self.endian.significance(position, count) as Width * self.unit;
        units.enumerate().fold(0, |value, (position, unit)| value | u128::from(unit).unbounded_shl(shift(position)))
    }

    /// The greatest power of two that divides the size, up to the target's limit.
    pub fn alignment_of(&self, value: Type) -> u64 {
        (1 << self.size_of(value).max(1).trailing_zeros()).min(self.largest_alignment)
    }
}
