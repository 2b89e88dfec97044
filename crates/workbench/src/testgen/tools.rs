//! What the generator has learnt to do with a CPU's instructions.

use std::rc::Rc;

use isacc_bits::{Width, signed};
use isacc_cpu::{MemoryId, OperandId, RegisterId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::model::Class;
use crate::facts::Variant;

/// How a register or a memory is set, or how it is checked.
#[derive(Clone, Default)]
pub struct Way<'a> {
    /// 0 if directly; otherwise through something of a lower rank.
    pub rank: u8,
    pub variants: Vec<&'a Variant>,
}

/// The instructions that the tests themselves are made of.
#[derive(Clone, Default)]
pub struct Tools<'a> {
    pub steps: FxHashMap<RegisterId, Rc<[Step<'a>]>>,
    pub setters: FxHashMap<Class, Way<'a>>,
    /// The units that a memory is set and checked by.
    pub chunks: FxHashMap<MemoryId, u64>,
    pub comparer: Option<Comparer<'a>>,
    pub observers: FxHashMap<Class, Way<'a>>,
}

/// What a register operand of a [`Step`] names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Own,
    Zero,
    /// Another register, which holds the step's number.
    Helper,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// Gives the number, moved left by the offset.
    Load { offset: Width },
    /// Moves the register left by the shift, and puts in the number.
    Insert { offset: Width, shift: Width },
    /// Moves the register left by the number.
    Shift,
}

/// An instruction that helps to make a constant.
#[derive(Clone)]
pub struct Step<'a> {
    pub variant: &'a Variant,
    /// One for each register operand.
    pub bindings: Vec<Binding>,
    pub number: Option<OperandId>,
    pub action: Action,
    /// The bits that a positive number may have.
    pub bits: u128,
}

impl Step<'_> {
    pub fn has_helper(&self) -> bool {
        self.bindings.contains(&Binding::Helper)
    }

    pub fn is_load(&self) -> bool {
        matches!(self.action, Action::Load { .. })
    }

    /// The numbers that might bring in some of a value.
    pub fn numbers(&self, value: u128, width: Width) -> Vec<i128> {
        let (Action::Load { offset } | Action::Insert { offset, .. }) = self.action else {
            return vec![value.trailing_zeros().min(width - 1).into(), value.trailing_zeros().min(8).into(), 1];
        };
        let (part, length) = (value >> offset, u128::BITS - self.bits.leading_zeros());
        let with_sign = signed(part, (length + 1).min(width - offset));
        [(part & self.bits) as i128, with_sign, signed(part, width - offset), part as i128]
            .into_iter()
            .unique()
            .collect()
    }
}

/// What a register operand of a [`Comparer`] names.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Checked,
    Expected,
    Zero,
}

/// A branch on equality, after a comparison if it needs one. Each has a side for each register operand.
#[derive(Clone)]
pub struct Comparer<'a> {
    pub steps: Vec<(&'a Variant, Vec<Side>)>,
    /// A register that can hold the expected value; `None` if that is an operand of the first step.
    pub expected: Option<RegisterId>,
}
