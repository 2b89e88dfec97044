//! Patterns: short runs of real instructions, each with the operation that it performs.
//!
//! A pattern stays one unit until registers are allocated, so nothing lands between a comparison
//! and its branch, or between the load and the store of an accumulator.

use std::sync::Arc;

use cranelift_entity::{EntityRef, entity_impl};
use isacc_bits::{Width, signed, wrap};
use isacc_cpu::{Arithmetic, Cpu, Formula, OperandId, OperandKind, Rule, Signedness, Size};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::operator::Operator;
use crate::registers::{Physical, RegisterSet};
use crate::serial::{SavedSize, optional_size};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PatternId(u32);
entity_impl!(PatternId, "pattern");

/// What costs measure. The other measure breaks ties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    Speed,
    Size,
}

pub type Cost = u32;

/// The cost of one cycle, or of one byte.
pub const COST_SCALE: Cost = 32;

#[derive(Clone, Debug)]
pub struct Step {
    pub rule: Arc<Rule>,
    /// One for each operand of the rule.
    pub sources: SmallVec<[Source; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// The register chosen for this operand of the pattern.
    Operand(u8),
    /// The address of that register, which is kept in memory.
    AddressOf(u8),
    Fixed(Physical),
    Number(i128),
    /// One of the pattern's immediates, or the part of it that a prefix or its partner holds.
    Immediate(u8, Option<Slice>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slice {
    pub low: Width,
    #[serde(with = "SavedSize")]
    pub size: Size,
}

impl Slice {
    pub fn of(self, whole: Formula) -> Formula {
        let shifted = if self.low == 0 { whole } else { whole.with(Arithmetic::ShiftRight, self.low.into()) };
        low_bits(shifted, self.size.width, self.size.signedness == Signedness::Signed)
    }
}

/// The low bits of a formula, as a signed or an unsigned number.
pub fn low_bits(value: Formula, width: Width, is_signed: bool) -> Formula {
    match value {
        Formula::Constant(number) if is_signed => Formula::Constant(signed(number as u128, width)),
        _ if is_signed => Formula::SignExtend(Box::new(value), width),
        _ => value.with(Arithmetic::And, (1 << width) - 1),
    }
}

/// How the number that an operation sees follows from the argument written in the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Immediate {
    pub index: u8,
    /// The effect reads this many bits of the argument with the other signedness.
    #[serde(with = "optional_size")]
    pub view: Option<Size>,
    /// A power of two, or the negative of one.
    pub scale: i128,
    pub offset: i128,
    /// The address at which the pattern starts is added.
    pub relative: bool,
    /// The bits that matter.
    pub width: Width,
}

impl Immediate {
    pub fn plain(index: u8, width: Width) -> Immediate {
        Immediate { index, view: None, scale: 1, offset: 0, relative: false, width }
    }

    pub fn value(&self, argument: i128, start: i128) -> u128 {
        let viewed = match self.view {
            Some(Size { signedness: Signedness::Signed, width }) => signed(argument as u128, width),
            Some(Size { width, .. }) => wrap(argument, width) as i128,
            None => argument,
        };
        let base = if self.relative { start } else { 0 };
        wrap(viewed.wrapping_mul(self.scale).wrapping_add(self.offset).wrapping_add(base), self.width)
    }

    /// Arguments that may give the wanted value. The caller tries them.
    pub fn arguments(&self, wanted: &Formula) -> impl Iterator<Item = Formula> {
        let mut exact = wanted.clone();
        if self.offset != 0 {
            exact = exact.with(Arithmetic::Subtract, self.offset);
        }
        if self.relative {
            exact = Formula::binary(Arithmetic::Subtract, exact, Formula::Pc);
        }
        if self.scale < 0 {
            exact = Formula::binary(Arithmetic::Subtract, Formula::Constant(0), exact);
        }
        let shift = self.scale.trailing_zeros();
        if shift > 0 {
            exact = exact.with(Arithmetic::ShiftRight, shift.into());
        }
        if let Some(Size { signedness: Signedness::Signed, width }) = self.view
            && width + shift < self.width
            && !matches!(exact, Formula::Constant(_))
        {
            // An argument with its top bit set would be read as negative, so it is pushed out of range for the linker to see.
            let excess = exact
                .clone()
                .with(Arithmetic::ShiftRight, (width - 1).into())
                .with(Arithmetic::ShiftLeft, width.into());
            exact = Formula::binary(Arithmetic::Add, exact, excess);
        }
        // Cutting an address to the view would hide from the linker that it does not fit.
        let view = self.view.filter(|_| matches!(exact, Formula::Constant(_)));
        let bits = view.map_or(self.width - shift, |view| view.width);
        let cut = [false, true].map(|is_signed| low_bits(exact.clone(), bits, is_signed));
        (shift == 0).then_some(exact).into_iter().chain(cut)
    }
}

/// An operation on the operands of a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tree<Register = u8> {
    Register(Register),
    Immediate(Immediate),
    Constant(u64),
    Node(Operator, Vec<Tree<Register>>),
}

impl<Register> Tree<Register> {
    pub fn operator(&self) -> Option<Operator> {
        if let Tree::Node(operator, _) = self { Some(*operator) } else { None }
    }

    pub fn children(&self) -> &[Tree<Register>] {
        if let Tree::Node(_, children) = self { children } else { &[] }
    }

    /// This tree and all below it, in preorder.
    pub fn parts(&self) -> Vec<&Tree<Register>> {
        std::iter::once(self).chain(self.children().iter().flat_map(Tree::parts)).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operand {
    pub allowed: RegisterSet,
    pub read: bool,
    pub written: bool,
    /// Still needed after the pattern has written something, so it cannot share that register.
    pub late: bool,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub steps: Vec<Step>,
    /// The registers of `tree` in preorder, then results and temporaries, then those of `target`.
    pub operands: SmallVec<[Operand; 4]>,
    /// The operands that receive the results.
    pub results: SmallVec<[u8; 4]>,
    pub tree: Tree,
    /// Where a jump, a call or a taken branch goes. Its immediate is the last one.
    pub target: Option<Tree>,
    /// The carriers that it overwrites.
    pub carriers: RegisterSet,
    pub cycles: u32,
    /// In code units.
    pub length: u64,
    pub bytes: u32,
    /// Breaks ties toward the instruction that was meant for the job: one with no temporary, and no register fixed or repeated.
    pub oddity: Cost,
}

impl Pattern {
    pub fn cost(&self, goal: Goal) -> Cost {
        self.oddity
            + Cost::from(self.operands.iter().any(|operand| operand.late))
            + match goal {
                Goal::Speed => self.cycles * COST_SCALE + self.bytes,
                Goal::Size => self.bytes * COST_SCALE + self.cycles,
            }
    }

    /// How many of its inputs it overwrites, each of which may need a copy first.
    pub fn destroyed(&self) -> Cost {
        self.operands.iter().filter(|operand| operand.read && operand.written).count() as Cost
    }

    pub fn direct_target(&self) -> Option<&Immediate> {
        if let Some(Tree::Immediate(immediate)) = &self.target { Some(immediate) } else { None }
    }

    /// The operands that hold an indirect target, least significant first.
    pub fn target_operands(&self) -> SmallVec<[u8; 4]> {
        let parts = self.target.iter().flat_map(Tree::parts);
        parts.filter_map(|part| if let Tree::Register(index) = part { Some(*index) } else { None }).collect()
    }

    /// Whether an immediate counts from the pattern's own address, in the effect or in the encoding.
    pub fn is_relative(&self, immediate: &Immediate) -> bool {
        let is_held = |step: &Step, operand: OperandId| matches!(step.sources[operand.index()], Source::Immediate(index, _) if index == immediate.index);
        let counts = |step: &Step| {
            step.rule.encoding.fields.iter().any(|field| is_held(step, field.operand) && field.formula.uses_pc())
        };
        immediate.relative || self.steps.iter().any(counts)
    }

    /// Whether an immediate can be encoded when the pattern starts at `start`.
    pub fn accepts(&self, cpu: &Cpu, index: u8, argument: i128, start: u64) -> bool {
        let mut pc = start;
        self.steps.iter().all(|step| {
            let fits = step.sources.iter().enumerate().all(|(position, source)| match *source {
                Source::Immediate(used, slice) if used == index => {
                    step_accepts(cpu, &step.rule, OperandId::new(position), slice, argument, pc)
                }
                _ => true,
            });
            pc += cpu.length(&step.rule);
            fits
        })
    }

    /// The argument for which an immediate has a constant value.
    pub fn solve(&self, cpu: &Cpu, immediate: &Immediate, value: u64) -> Option<i128> {
        // A number must not depend on where the code that uses it lies.
        if self.is_relative(immediate) {
            return None;
        }
        let wanted = wrap(value.into(), immediate.width);
        let formula = Formula::Constant(signed(wanted, immediate.width));
        let mut arguments = immediate.arguments(&formula).filter_map(|argument| argument.at(0, 0));
        arguments
            .find(|&argument| immediate.value(argument, 0) == wanted && self.accepts(cpu, immediate.index, argument, 0))
    }
}

/// The arguments that reach the effect unchanged. An operand of either signedness decodes as unsigned.
pub fn faithful(size: Size) -> Size {
    if size.signedness == Signedness::Either { Size { signedness: Signedness::Unsigned, ..size } } else { size }
}

fn step_accepts(cpu: &Cpu, rule: &Rule, operand: OperandId, slice: Option<Slice>, argument: i128, pc: u64) -> bool {
    if slice.is_some() {
        // A prefix and its partner are paired only when together they hold a whole word.
        return true;
    }
    let in_range = match rule.operands[operand].kind {
        OperandKind::Sized(size) => faithful(size).range().contains(&argument),
        _ => true,
    };
    in_range && cpu.takes(rule, operand, argument, pc)
}
