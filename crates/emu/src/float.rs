//! Float operations in translated code.

use isacc_bits::{Exceptions, FloatFunction, FloatOperation};
use isacc_cpu::Floats;

use crate::slots::Slots;

pub struct FloatCall {
    function: FloatFunction,
    /// The slot that gathers exceptions.
    pub gatherer: usize,
    /// The bits that each set of exceptions sets there.
    bits: [u64; 1 << Exceptions::NAMES.len()],
    /// While these are set, it makes no difference whether a result is exact.
    inexact: u64,
}

impl FloatCall {
    pub fn new(function: FloatFunction, floats: &Floats) -> FloatCall {
        let bits = std::array::from_fn(|set| floats.raised(Exceptions(set as u8)).map_or(0, |(_, bits)| bits));
        let compares = matches!(function.operation, FloatOperation::Compare(_));
        FloatCall {
            function,
            gatherer: floats.exceptions.map_or(0, |(register, _)| Slots::of(register).into()),
            bits,
            inexact: if compares { 0 } else { bits[usize::from(Exceptions::INEXACT.0)] },
        }
    }

    #[inline(never)]
    pub fn run(&self, operands: [u64; 3], slots: &mut [u64]) -> u64 {
        if slots[self.gatherer] & self.inexact == self.inexact
            && let Some(result) = self.function.apply_quickly(operands[0], operands[1])
        {
            return result;
        }
        let (result, raised) = self.function.apply(operands.map(u128::from));
        slots[self.gatherer] |= self.bits[usize::from(raised.0)];
        result as u64
    }
}
