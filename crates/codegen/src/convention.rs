//! Where the ABI puts each argument and result.

use isacc_cpu::{Overflow, Pairs};
use isacc_ir::{Parameter, Returned, Shape, Signature, Type};
use smallvec::SmallVec;

use crate::registers::{Physical, RegisterSet};
use crate::target::Target;

/// The words of one value, in memory order: first those in registers, then those on the stack.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub registers: SmallVec<[Physical; 4]>,
    /// How far the rest is from the top of the caller's stack.
    pub distance: u64,
    pub stack_words: u64,
    /// What is passed is the address of a copy.
    pub indirect: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Convention {
    /// One for each parameter. That of a result address is empty, for see `result_address`.
    pub parameters: Vec<Placement>,
    /// Where the address of the results goes, if they do not fit in registers.
    pub result_address: Option<Placement>,
    /// Otherwise the registers of each result, or of the one aggregate.
    pub results: Vec<SmallVec<[Physical; 4]>>,
    /// How many words of a result that is returned apart are left over. `result_address` is then for them alone.
    pub extra_results: u64,
    pub status: Option<Physical>,
    pub stack_size: u64,
    /// The index of the first argument register that is left.
    pub next_register: usize,
    /// How many of the argument registers arguments may take.
    usable: usize,
}

impl Convention {
    pub fn result_list(&self) -> Vec<Physical> {
        self.results.iter().flatten().copied().collect()
    }

    pub fn result_set(&self) -> RegisterSet {
        self.result_list().into_iter().chain(self.status).collect()
    }
}

/// What a parameter takes, wherever it goes.
pub struct Class {
    pub words: u64,
    pub alignment: u64,
    pub indirect: bool,
    /// It may travel in registers.
    pub is_small: bool,
}

impl Target {
    fn shape_words(&self, shape: &Shape) -> u64 {
        shape.size.div_ceil(self.word_size())
    }

    pub(crate) fn classify(&self, parameter: &Parameter, is_unnamed: bool) -> Class {
        let scalar = |value: Type| (self.words(value.width()) as u64, self.layout.alignment_of(value));
        let is_large = matches!(parameter, Parameter::Aggregate(shape) if self.shape_words(shape) > self.abi.aggregate_words.into());
        let indirect = is_large && self.abi.references_large_aggregates;
        let (words, alignment) = match parameter {
            Parameter::Scalar(value, _) => scalar(*value),
            Parameter::Aggregate(shape) if !indirect => (self.shape_words(shape), shape.alignment),
            _ => scalar(self.layout.pointer_type()),
        };
        // Saved argument registers must line up with the stack that follows them.
        let is_unpaired = is_unnamed && self.abi.variadic_in_registers && self.abi.pairs == Pairs::Any;
        let most =
            if is_unpaired { self.word_alignment() } else { self.stack_alignment().min(2 * self.word_alignment()) };
        Class {
            words,
            alignment: alignment.clamp(self.word_alignment(), most),
            indirect,
            is_small: indirect || !is_large,
        }
    }

    pub(crate) fn convention(&self, signature: &Signature) -> Convention {
        let mut convention = Convention { usable: self.registers.arguments.len(), ..Convention::default() };
        let apart = self.results_apart(&mut convention, signature);
        let pointer = Parameter::Scalar(self.layout.pointer_type(), isacc_ir::Extension::Zero);
        if signature.named.is_some() && !self.abi.variadic_in_registers {
            convention.next_register = convention.usable;
        }
        match self.result_registers(signature) {
            _ if apart => {}
            Some(results) => convention.results = results,
            None => {
                let named = self
                    .abi
                    .result_address
                    .and_then(|id| self.registers.number(id))
                    .filter(|_| self.words(self.layout.pointer) == 1);
                if named.is_some() && named == self.registers.arguments.get(convention.next_register).copied() {
                    convention.next_register += 1;
                }
                let placement = named
                    .map(|register| Placement { registers: [register].into_iter().collect(), ..Placement::default() });
                convention.result_address =
                    Some(placement.unwrap_or_else(|| self.place(&mut convention, &pointer, false)));
            }
        }
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let placement = match parameter {
                Parameter::ResultAddress(_) => Placement::default(),
                _ => self.place(&mut convention, parameter, signature.named.is_some_and(|named| index >= named)),
            };
            convention.parameters.push(placement);
        }
        if convention.extra_results > 0 {
            convention.usable = self.registers.arguments.len();
            convention.result_address = Some(self.place(&mut convention, &pointer, false));
        }
        convention
    }

    /// Places a result that is returned member by member, if the signature has one.
    fn results_apart(&self, convention: &mut Convention, signature: &Signature) -> bool {
        let Some(Parameter::ResultAddress(shape @ Shape { returned: Returned::Apart | Returned::WithStatus, .. })) =
            signature.parameters.first()
        else {
            return false;
        };
        convention.status =
            self.abi.status.and_then(|id| self.registers.number(id)).filter(|_| shape.returned == Returned::WithStatus);
        let words = shape.scalars.iter().map(|(_, member)| self.words(member.width())).sum::<usize>()
            - usize::from(convention.status.is_some());
        convention.results = vec![self.registers.results.iter().copied().take(words).collect()];
        convention.extra_results = (words - convention.results[0].len()) as u64;
        if convention.extra_results > 0 {
            convention.usable = convention.usable.saturating_sub(self.words(self.layout.pointer));
        }
        true
    }

    fn result_registers(&self, signature: &Signature) -> Option<Vec<SmallVec<[Physical; 4]>>> {
        let counts: Vec<usize> = match signature.parameters.first() {
            Some(Parameter::ResultAddress(shape)) => {
                vec![Some(self.shape_words(shape)).filter(|&words| words <= self.abi.aggregate_words.into())? as usize]
            }
            _ => signature.results.iter().map(|(value, _)| self.words(value.width())).collect(),
        };
        let mut registers = self.registers.results.iter().copied();
        counts.into_iter().map(|count| (0..count).map(|_| registers.next()).collect()).collect()
    }

    fn place(&self, convention: &mut Convention, parameter: &Parameter, is_unnamed: bool) -> Placement {
        let (class, all) = (self.classify(parameter, is_unnamed), &self.registers.arguments[..convention.usable]);
        let is_paired = self.abi.pairs == Pairs::Even || self.abi.pairs == Pairs::EvenVariadic && is_unnamed;
        if is_paired && class.is_small && class.alignment > self.word_alignment() {
            convention.next_register = convention.next_register.next_multiple_of(2).min(all.len());
        }
        // `va_arg` walks the saved registers and the stack as one, so no unnamed argument may leave a hole.
        let overflow = if is_unnamed { Overflow::Split } else { self.abi.overflow };
        let left = (all.len() - convention.next_register) as u64;
        let taken = if (class.is_small || is_unnamed) && (class.words <= left || overflow == Overflow::Split) {
            class.words.min(left)
        } else {
            0
        };
        let registers = all[convention.next_register..][..taken as usize].into();
        convention.next_register += taken as usize;
        let stack_words = class.words - taken;
        if stack_words > 0 && class.is_small && overflow == Overflow::Closed {
            convention.next_register = all.len();
        }
        let distance =
            convention.stack_size.next_multiple_of(if taken == 0 && stack_words > 0 { class.alignment } else { 1 });
        convention.stack_size = distance + stack_words * self.word_size();
        Placement { registers, distance, stack_words, indirect: class.indirect }
    }
}
