//! What decides the result of a float operation besides its operands, and the exceptions that it raises.

use std::cmp::Ordering;
use std::ops::BitOr;

use crate::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// A tie goes to the even neighbour.
    Nearest,
    TowardZero,
    Down,
    Up,
    /// To the nearest, and a tie away from zero.
    Away,
}

impl Rounding {
    /// The width of a mode's number in an effect.
    pub const WIDTH: Width = 3;
    /// The number that stands for whichever mode the CPU is in.
    pub const CURRENT: u128 = 7;

    /// `None` for the CPU's current mode.
    pub fn numbered(number: u128) -> Option<Rounding> {
        let all = [Rounding::Nearest, Rounding::TowardZero, Rounding::Down, Rounding::Up, Rounding::Away];
        all.get(number as usize).copied()
    }

    /// For a value between two neighbours, given how what is cut off compares with half a step.
    pub(super) fn goes_away_from_zero(self, negative: bool, is_odd: bool, against_half: Ordering) -> bool {
        match self {
            Rounding::Nearest => against_half.is_gt() || against_half.is_eq() && is_odd,
            Rounding::TowardZero => false,
            Rounding::Down => negative,
            Rounding::Up => !negative,
            Rounding::Away => against_half.is_ge(),
        }
    }
}

/// A bit for each of [`Exceptions::NAMES`], the first lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exceptions(pub u8);

impl Exceptions {
    pub const NAMES: [&str; 5] = ["invalid", "division", "overflow", "underflow", "inexact"];
    pub const NONE: Exceptions = Exceptions(0);
    pub const INVALID: Exceptions = Exceptions(1);
    pub const DIVISION: Exceptions = Exceptions(2);
    pub const OVERFLOW: Exceptions = Exceptions(4);
    pub const UNDERFLOW: Exceptions = Exceptions(8);
    pub const INEXACT: Exceptions = Exceptions(16);

    pub(super) fn when(self, holds: bool) -> Exceptions {
        if holds { self } else { Exceptions::NONE }
    }
}

impl BitOr for Exceptions {
    type Output = Exceptions;

    fn bitor(self, other: Exceptions) -> Exceptions {
        Exceptions(self.0 | other.0)
    }
}

/// Which NaN an operation gives when an operand is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NanChoice {
    #[default]
    Default,
    /// The first among the operands, made quiet.
    First,
    /// The same, but a signaling one before any other, and an addend before the factors.
    SignalingFirst,
}

/// What IEEE 754 leaves to the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatRules {
    pub nan: NanChoice,
    pub default_nan_is_negative: bool,
    pub tiny_before_rounding: bool,
}
