//! The callee's side of the convention: parameters, the places of slots, and results.

use isacc_bits::{Binary, Endian};
use isacc_ir::{Extension, Operation as Source, Parameter, Shape, SlotId, Value};
use itertools::Itertools;

use super::Lowering;
use crate::convention::{Placement, is_float};
use crate::flow::Flow;
use crate::graph::{Address, Exit, Integer, Words};

/// Slots are put near the stack pointer until they take this many units, or half the reach of an offset.
const NEAR: u64 = 64;

impl Lowering<'_> {
    pub(super) fn enter(&mut self, flow: &Flow) {
        let (convention, target) = (self.convention.clone(), self.builder.target);
        // Every argument register is read before anything else can disturb it.
        let mut read = |placement: &Placement| {
            self.builder
                .read_all(&placement.registers)
                .into_iter()
                .chain(self.builder.read_pieces(&placement.pieces))
                .collect()
        };
        let mut arrived: Vec<Words> = convention.parameters.iter().map(&mut read).collect();
        let hidden = convention
            .result_address
            .as_ref()
            .map(|placement| (placement, self.builder.read_all(&placement.registers)));
        if self.function.signature.named.is_some() {
            self.save_unnamed();
        }
        if let Some((placement, words)) = hidden {
            let words = self.completed(placement, words);
            let address = Some(Address::at(self.builder.received(words, target.layout.pointer, Extension::Zero)));
            *if convention.extra_results > 0 { &mut self.extra_results_at } else { &mut self.results_at } = address;
        }
        for (index, (parameter, placement)) in
            self.function.signature.parameters.iter().zip(&convention.parameters).enumerate()
        {
            let value = self.parameter(index as u32, parameter, placement, std::mem::take(&mut arrived[index]));
            self.parameters.push(value.unwrap_or_default());
        }
        self.place_slots(flow);
    }

    /// The address of an argument that is `distance` into the caller's stack.
    pub(super) fn incoming(&mut self, distance: i64, size: u64) -> Address {
        self.builder.graph.frame.reads_arguments = true;
        let top = self.builder.plan.size + self.builder.target.pushed_by_call();
        self.builder.in_frame(top.saturating_add_signed(distance), size)
    }

    fn stacked(&mut self, placement: &Placement) -> Address {
        self.incoming(placement.distance as i64, placement.stack_words * self.builder.target.word_size())
    }

    /// Adds the words of an argument that are on the stack to those from registers.
    fn completed(&mut self, placement: &Placement, mut words: Words) -> Words {
        for index in 0..placement.stack_words {
            let address = self.stacked(placement).plus(index * self.builder.target.word_size());
            words.extend(self.builder.load(&address, self.builder.word, self.builder.word_access(), false).words);
        }
        words
    }

    /// The value of a scalar parameter. An aggregate's address is recorded instead.
    fn parameter(
        &mut self,
        index: u32,
        parameter: &Parameter,
        placement: &Placement,
        arrived: Words,
    ) -> Option<Integer> {
        let target = self.builder.target;
        let address = match parameter {
            Parameter::Scalar(value, extension) => {
                let words = self.completed(placement, arrived);
                let lowered = match placement.pieces.first() {
                    Some(piece) => self.builder.unpacked(piece, words[0]),
                    None => self.builder.received(words, value.width(), *extension),
                };
                return Some(if is_float(*value) { self.builder.floated(&lowered) } else { lowered });
            }
            Parameter::Aggregate(shape) if !placement.pieces.is_empty() => {
                let copy = self.builder.temporary(shape.size, shape.alignment);
                self.builder.store_pieces(&copy, shape, &placement.pieces, &arrived);
                copy
            }
            Parameter::ResultAddress(shape) => {
                self.results_at.get_or_insert_with(|| self.builder.temporary(shape.size, shape.alignment)).clone()
            }
            Parameter::Aggregate(_) if placement.indirect => {
                let words = self.completed(placement, arrived);
                Address::at(self.builder.received(words, target.layout.pointer, Extension::Zero))
            }
            Parameter::Aggregate(_) if arrived.is_empty() && placement.stack_words > 0 => self.stacked(placement),
            Parameter::Aggregate(shape) => {
                let words = self.completed(placement, arrived);
                let whole = Shape {
                    size: words.len() as u64 * target.word_size(),
                    alignment: shape.alignment.max(target.word_alignment()),
                    scalars: Vec::new(),
                    returned: shape.returned,
                };
                let copy = self.builder.temporary(whole.size, whole.alignment);
                self.builder.store_aggregate(&copy, &whole, &words);
                copy
            }
        };
        self.aggregates.insert(index, address);
        None
    }

    /// Small slots go near the stack pointer. The rest go beyond the spills, which then stay in easy reach.
    fn place_slots(&mut self, flow: &Flow) {
        let function = self.function;
        let blocks = flow.graph.order.iter().map(|&block| &function.blocks[block]);
        let operands = blocks.flat_map(|block| {
            block
                .instructions
                .iter()
                .flat_map(|&value| &function.values[value].operands)
                .chain(block.terminator.operands())
        });
        let used = operands.filter_map(|&operand| {
            if let Source::Slot(slot) = function.values[operand].operation { Some(slot) } else { None }
        });
        let used = used.unique().sorted_by_key(|&slot| (function.slots[slot].size, slot)).collect_vec();
        for slot in used {
            self.slots[slot] = Some(self.home(slot).unwrap_or_else(|| self.place_slot(slot)));
        }
    }

    fn home(&mut self, slot: SlotId) -> Option<Address> {
        let slot = &self.function.slots[slot];
        let index = slot.home_of? as usize;
        let placement = self
            .convention
            .parameters
            .get(index)
            .filter(|placement| placement.is_on_stack() && !placement.indirect)?
            .clone();
        let spare = (placement.stack_words * self.builder.target.word_size()).checked_sub(slot.size)?;
        let is_low_end_last = self.builder.target.cpu.endian == Endian::Big
            && matches!(self.function.signature.parameters[index], Parameter::Scalar(..));
        Some(self.stacked(&placement).plus(if is_low_end_last { spare } else { 0 }))
    }

    fn place_slot(&mut self, slot: SlotId) -> Address {
        let (slot, target) = (&self.function.slots[slot], self.builder.target);
        let alignment = slot.alignment.min(target.stack_alignment());
        let size = slot.size.saturating_add(slot.alignment - alignment).min(1 << 48).next_multiple_of(alignment);
        let offsets = self.builder.planner.offsets();
        let near =
            NEAR.max((if target.abi.stack.grows_up { offsets.start() } else { offsets.end() }).unsigned_abs() / 2);
        let frame = &mut self.builder.graph.frame;
        let address = if frame.small_end + size <= near {
            self.builder.temporary(size, alignment)
        } else {
            let distance = frame.large_size.next_multiple_of(alignment);
            frame.large_size = distance + size;
            self.builder.in_frame(self.builder.plan.large_start + distance, size)
        };
        if slot.alignment == alignment {
            address
        } else {
            Address::at(self.rounded(&address.plus(slot.alignment - alignment), slot.alignment))
        }
    }

    /// An address rounded down to a power of two.
    pub(super) fn rounded(&mut self, address: &Address, alignment: u64) -> Integer {
        let width = self.builder.target.layout.pointer;
        let (pointer, kept) =
            (self.builder.pointer(address, width), self.builder.signed_integer(-i128::from(alignment), width));
        self.builder.wide(Binary::And, &pointer, &kept)
    }

    pub(super) fn leave(&mut self, values: &[Value]) -> Exit {
        let signature = &self.function.signature;
        let values = values.iter().map(|&value| self.value(value)).collect_vec();
        let results = match (self.results_at.clone(), signature.parameters.first()) {
            (Some(address), Some(Parameter::ResultAddress(shape))) if self.convention.has_results_in_registers() => {
                return Exit::Return(self.builder.return_aggregate(
                    &self.convention,
                    shape,
                    &address,
                    self.extra_results_at.as_ref(),
                ));
            }
            (Some(mut address), _) => {
                let start = self.builder.pointer(&address, self.builder.target.layout.pointer);
                for value in &values {
                    let value = self.builder.bits(value);
                    let whole =
                        Integer { words: value.words.clone(), width: value.words.len() as u32 * self.builder.word };
                    self.builder.store(&address, &whole, self.builder.word_access());
                    address = address.plus(value.words.len() as u64 * self.builder.target.word_size());
                }
                let registers = self
                    .builder
                    .target
                    .registers
                    .results
                    .iter()
                    .copied()
                    .filter(|_| self.builder.target.abi.returns_address);
                registers.zip(start.words).collect_vec()
            }
            (None, _) => {
                let mut results = Vec::new();
                for (value, &(_, extension), registers) in
                    itertools::izip!(&values, &signature.results, &self.convention.results)
                {
                    let is_float = self.builder.target.registers.floats.contains(registers[0]);
                    let words = if is_float { value.words.clone() } else { self.builder.passed(value, extension) };
                    results.extend(registers.iter().copied().zip(words));
                }
                results
            }
        };
        results.iter().for_each(|&(register, word)| self.builder.write(register, word));
        Exit::Return(results.iter().map(|&(register, _)| register).collect())
    }
}
