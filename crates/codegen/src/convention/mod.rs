//! Where the ABI puts each argument and result.

mod floats;

use isacc_bits::mask;
use isacc_cpu::{FloatAbi, FloatOverflow, FloatVariadic, Overflow, Pairs, Variadic};
use isacc_ir::{Extension, Parameter, Returned, Shape, Signature, Type};
use smallvec::SmallVec;

pub use floats::{Parts, Piece, Pieces, Supply, is_float};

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
    /// Where a value goes instead, if it uses a float register.
    pub pieces: Pieces,
}

impl Placement {
    pub fn is_on_stack(&self) -> bool {
        self.registers.is_empty() && self.pieces.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Convention {
    /// One for each parameter. That of a result address is empty, for see `result_address`.
    pub parameters: Vec<Placement>,
    /// Where the address of the results goes, if they do not fit in registers.
    pub result_address: Option<Placement>,
    /// Otherwise the registers of each result, or of the one aggregate.
    pub results: Vec<SmallVec<[Physical; 4]>>,
    /// Or those of an aggregate that uses a float register.
    pub result_pieces: Pieces,
    /// How many words of a result that is returned apart are left over. `result_address` is then for them alone.
    pub extra_results: u64,
    pub status: Option<Physical>,
    pub stack_size: u64,
    pub supply: Supply,
    /// How many of the argument registers arguments may take.
    usable: usize,
}

impl Convention {
    pub fn result_list(&self) -> Vec<Physical> {
        self.results.iter().flatten().copied().collect()
    }

    pub fn result_set(&self) -> RegisterSet {
        let pieces = self.result_pieces.iter().map(|piece| piece.register);
        self.result_list().into_iter().chain(self.status).chain(pieces).collect()
    }

    pub fn has_results_in_registers(&self) -> bool {
        !self.results.is_empty() || !self.result_pieces.is_empty()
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

    pub fn classify(&self, parameter: &Parameter, is_unnamed: bool) -> Class {
        let is_large = matches!(parameter, Parameter::Aggregate(shape) if self.shape_words(shape) > self.abi.aggregate_words.into() || self.is_misaligned(shape));
        let indirect = is_large && self.abi.references_large_aggregates;
        let pointer = Parameter::Scalar(self.layout.pointer_type(), Extension::Zero);
        let class = self.by_value(if indirect || matches!(parameter, Parameter::ResultAddress(_)) {
            &pointer
        } else {
            parameter
        });
        // Saved argument registers must line up with the stack that follows them.
        let is_unpaired = is_unnamed && self.abi.variadic == Variadic::Registers && self.abi.pairs == Pairs::Any;
        let alignment = if is_unpaired { self.word_alignment() } else { class.alignment };
        Class { alignment, indirect, is_small: indirect || !is_large, ..class }
    }

    pub fn convention(&self, signature: &Signature) -> Convention {
        let mut convention = Convention { usable: self.registers.arguments.len(), ..Convention::default() };
        let apart = self.results_apart(&mut convention, signature);
        let pointer = Parameter::Scalar(self.layout.pointer_type(), Extension::Zero);
        if signature.named.is_some() && self.abi.variadic == Variadic::Stack {
            convention.supply.next_general = convention.usable;
        }
        let floats = self.float_abi(signature);
        convention.result_pieces = self.result_pieces(signature, floats).filter(|_| !apart).unwrap_or_default();
        match self.result_registers(signature, floats.is_some()) {
            _ if apart || !convention.result_pieces.is_empty() => {}
            Some(results) => convention.results = results,
            None => {
                let named = self
                    .abi
                    .result_address
                    .and_then(|id| self.registers.number(id))
                    .filter(|_| self.words(self.layout.pointer) == 1);
                if named.is_some() && named == self.registers.arguments.get(convention.supply.next_general).copied() {
                    convention.supply.next_general += 1;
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
                _ => {
                    let is_unnamed = signature.named.is_some_and(|named| index >= named);
                    let floats = floats.filter(|floats| !is_unnamed || floats.variadic == FloatVariadic::All);
                    let as_floats = floats.and_then(|floats| self.place_floats(&mut convention, floats, parameter));
                    as_floats.unwrap_or_else(|| self.place(&mut convention, parameter, is_unnamed))
                }
            };
            convention.parameters.push(placement);
            // The saved registers of a variadic function must lie just below its first argument on the stack.
            if signature.named.is_some() && self.abi.variadic == Variadic::Registers && convention.stack_size > 0 {
                convention.supply.next_general = convention.usable;
            }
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

    fn result_pieces(&self, signature: &Signature, floats: Option<&FloatAbi>) -> Option<Pieces> {
        let address = signature.parameters.first().filter(|first| matches!(first, Parameter::ResultAddress(_)))?;
        self.take(
            &mut Supply::default(),
            &self.float_parts(floats?, address)?,
            &self.registers.results,
            &self.registers.float_results,
        )
    }

    fn result_registers(&self, signature: &Signature, uses_floats: bool) -> Option<Vec<SmallVec<[Physical; 4]>>> {
        let (mut general, mut floats) =
            (self.registers.results.iter().copied(), self.registers.float_results.iter().copied());
        let mut words = |count: usize| (0..count).map(|_| general.next()).collect::<Option<_>>();
        if let Some(Parameter::ResultAddress(shape)) = signature.parameters.first() {
            let is_small = self.shape_words(shape) <= self.abi.returned_words.into() && !self.is_misaligned(shape);
            return is_small.then(|| words(self.shape_words(shape) as usize))?.map(|words| vec![words]);
        }
        let result = |&(value, _): &(Type, _)| match value {
            Type::Float(width) if uses_floats && self.has_floats(width) => {
                floats.next().map(|register| [register].into_iter().collect())
            }
            _ => words(self.words(value.width())),
        };
        signature.results.iter().map(result).collect()
    }

    /// The words and the alignment of a value that is on the stack as it is.
    pub fn by_value(&self, parameter: &Parameter) -> Class {
        let (words, alignment) = match parameter {
            Parameter::Scalar(value, _) => (self.words(value.width()) as u64, self.layout.alignment_of(*value)),
            Parameter::Aggregate(shape) | Parameter::ResultAddress(shape) => (self.shape_words(shape), shape.alignment),
        };
        let most = self.stack_alignment().min(2 * self.word_alignment());
        Class { words, alignment: alignment.clamp(self.word_alignment(), most), indirect: false, is_small: true }
    }

    /// `None` for a value that is passed as if there were no float registers.
    fn place_floats(&self, convention: &mut Convention, floats: &FloatAbi, parameter: &Parameter) -> Option<Placement> {
        let (parts, general) = (self.float_parts(floats, parameter)?, &self.registers.arguments[..convention.usable]);
        if let Some(pieces) = self.take(&mut convention.supply, &parts, general, &self.registers.float_arguments) {
            return Some(Placement { pieces, ..Placement::default() });
        }
        match floats.overflow {
            FloatOverflow::General => return None,
            FloatOverflow::Closed => {
                convention.supply.floats_taken = mask(2 * self.registers.float_arguments.len() as u32) as u64
            }
            FloatOverflow::Whole => {}
        }
        let class = self.by_value(parameter);
        let distance = convention.stack_size.next_multiple_of(class.alignment);
        convention.stack_size = distance + class.words * self.word_size();
        Some(Placement { distance, stack_words: class.words, ..Placement::default() })
    }

    fn place(&self, convention: &mut Convention, parameter: &Parameter, is_unnamed: bool) -> Placement {
        let (class, all) = (self.classify(parameter, is_unnamed), &self.registers.arguments[..convention.usable]);
        let is_paired = self.abi.pairs == Pairs::Even || self.abi.pairs == Pairs::EvenVariadic && is_unnamed;
        if is_paired && class.is_small && class.alignment > self.word_alignment() {
            convention.supply.next_general = convention.supply.next_general.next_multiple_of(2).min(all.len());
        }
        // `va_arg` walks the saved registers and the stack as one, so no unnamed argument may leave a hole.
        let is_walked = is_unnamed && self.abi.variadic == Variadic::Registers;
        let overflow = match self.abi.overflow {
            _ if is_walked => Overflow::Split,
            // What is split must continue at the very start of the stack.
            Overflow::Split if convention.stack_size > 0 => Overflow::Closed,
            other => other,
        };
        let left = (all.len() - convention.supply.next_general) as u64;
        let taken = if (class.is_small || is_walked) && (class.words <= left || overflow == Overflow::Split) {
            class.words.min(left)
        } else {
            0
        };
        let registers = all[convention.supply.next_general..][..taken as usize].into();
        convention.supply.next_general += taken as usize;
        let stack_words = class.words - taken;
        if stack_words > 0 && class.is_small && overflow == Overflow::Closed {
            convention.supply.next_general = all.len();
        }
        let distance =
            convention.stack_size.next_multiple_of(if taken == 0 && stack_words > 0 { class.alignment } else { 1 });
        convention.stack_size = distance + stack_words * self.word_size();
        Placement { registers, distance, stack_words, indirect: class.indirect, pieces: Pieces::new() }
    }
}
