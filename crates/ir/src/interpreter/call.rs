//! Frames: calls, returns, variadic arguments and long jumps.
//!
//! The arguments of a variadic function are laid out in a row, as a simple stack convention
//! would leave them, and a `va_list` starts with a pointer into that row.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Width, mask};
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::memory::UNSET;
use super::{Host, Interpreter, Stop, invalid};
use crate::*;

/// The most values that all frames together may hold, which bounds recursion.
const VALUE_LIMIT: usize = 1 << 25;
/// What a frame costs besides its values, in values.
const FRAME_COST: usize = 32;

/// Where a [`Operation::LongJump`] comes back to.
#[derive(Clone, Copy)]
struct Landing {
    token: u128,
    block: Block,
    position: usize,
    stack: u64,
}

pub(super) struct Frame<'a> {
    pub symbol: SymbolId,
    pub function: &'a Function,
    pub block: Block,
    /// The index in `block` of the instruction that is running.
    pub position: usize,
    pub values: SecondaryMap<Value, u128>,
    /// What [`Operation::Result`] reads.
    pub outputs: FxHashMap<Value, Vec<u128>>,
    pub parameters: Vec<u128>,
    pub slots: SecondaryMap<SlotId, u64>,
    /// The address of the first argument that has no name.
    pub variadic: u64,
    /// The stack pointer of the caller.
    stack: u64,
    landings: FxHashMap<Value, Landing>,
}

impl Frame<'_> {
    fn running(&self) -> Option<Value> {
        self.function.blocks[self.block].instructions.get(self.position).copied()
    }

    pub fn span(&self) -> Span {
        self.running().map_or(self.function.blocks[self.block].span, |value| self.function.values[value].span)
    }

    /// Finishes the running instruction.
    pub fn finish(&mut self, value: Value, bits: u128) {
        self.values[value] = bits & mask(self.function.type_of(value).width());
        self.position += 1;
    }

    /// Finishes a call or assembly statement. Old C calls functions by other types than their own.
    pub fn receive(&mut self, value: Value, results: Vec<u128>) {
        self.finish(value, results.first().copied().unwrap_or(UNSET));
        if self.function.type_of(value) == Type::Void && !results.is_empty() {
            self.outputs.insert(value, results);
        }
    }

    fn cost(&self) -> usize {
        self.function.values.len() + FRAME_COST
    }
}

impl<'a, Outside: Host> Interpreter<'a, Outside> {
    /// Makes the frame for a call whose arguments are as `passed` says.
    pub(super) fn enter(
        &mut self,
        symbol: SymbolId,
        function: &'a Function,
        passed: &Signature,
        arguments: &[u128],
    ) -> Result<Frame<'a>, Stop> {
        let mut frame = Frame {
            symbol,
            function,
            block: Function::ENTRY,
            position: 0,
            values: SecondaryMap::with_capacity(function.values.len()),
            outputs: FxHashMap::default(),
            parameters: arguments.to_vec(),
            slots: SecondaryMap::new(),
            variadic: 0,
            stack: self.memory.stack(),
            landings: FxHashMap::default(),
        };
        for (parameter, argument) in function.signature.parameters.iter().zip(&mut frame.parameters) {
            if let Parameter::Aggregate(shape) = parameter {
                let copy = self.memory.push(shape.size, shape.alignment.max(1))?;
                self.memory.copy(copy, *argument as u64, shape.size)?;
                *argument = copy.into();
            }
        }
        let mut homes = Vec::new();
        if let Some(named) = function.signature.named {
            homes = self.lay_out_row(passed, arguments)?;
            frame.variadic = homes[named.min(homes.len() - 1)];
        }
        for &id in self.slots[symbol].get_or_insert_with(|| function.mentioned_slots()).iter() {
            let Slot { size, alignment, home_of } = function.slots[id];
            frame.slots[id] = match home_of.and_then(|parameter| homes.get(parameter as usize)) {
                Some(&home) => home,
                None => self.memory.push(size, alignment)?,
            };
        }
        Ok(frame)
    }

    /// The addresses that an argument takes in the row, if the one before it ends at `after`.
    fn place_in_row(&self, parameter: &Parameter, after: u64) -> std::ops::Range<u64> {
        let layout = &self.module.layout;
        let (size, alignment) = match parameter {
            Parameter::Aggregate(shape) => (shape.size, shape.alignment.clamp(1, layout.largest_alignment)),
            _ => (layout.size_of(parameter.operand_type(layout)), layout.alignment_of(parameter.operand_type(layout))),
        };
        let start = after.checked_next_multiple_of(alignment).unwrap_or(after);
        start..start.saturating_add(size.next_multiple_of(layout.size_of(Type::Int(layout.int))))
    }

    /// Stores the arguments, and gives the address of each and then of their end.
    fn lay_out_row(&mut self, passed: &Signature, arguments: &[u128]) -> Result<Vec<u64>, Stop> {
        let layout = &self.module.layout;
        let size = passed.parameters.iter().fold(0, |end, parameter| self.place_in_row(parameter, end).end);
        let mut end = self.memory.push(size, layout.largest_alignment)?;
        let mut addresses = Vec::new();
        for (parameter, &argument) in passed.parameters.iter().zip(arguments) {
            let place = self.place_in_row(parameter, end);
            match parameter {
                Parameter::Aggregate(shape) => self.memory.copy(place.start, argument as u64, shape.size)?,
                _ => self.memory.store(place.start, parameter.operand_type(layout).width(), argument)?,
            }
            addresses.push(place.start);
            end = place.end;
        }
        addresses.push(end);
        Ok(addresses)
    }

    pub(super) fn variadic_argument(&mut self, parameter: &Parameter, list: u64) -> Result<u128, Stop> {
        let layout = &self.module.layout;
        let place = self.place_in_row(parameter, self.memory.load(list, layout.pointer)? as u64);
        self.memory.store(list, layout.pointer, place.end.into())?;
        match parameter {
            Parameter::Aggregate(_) => Ok(place.start.into()),
            _ => self.memory.load(place.start, parameter.operand_type(layout).width()),
        }
    }

    pub(super) fn call_from(
        &mut self,
        frame: &mut Frame<'a>,
        value: Value,
        call: &Call,
        operands: &[u128],
    ) -> Result<(), Stop> {
        let (id, arguments) = (self.code_at(operands[0])?, &operands[1..]);
        let symbol = &self.module.symbols[id];
        let Some(function) = symbol.function() else {
            let results = self.host.call(&symbol.name, &call.signature, arguments, &mut self.memory)?;
            frame.receive(value, results);
            return Ok(());
        };
        let copies = call.signature.parameters.iter().any(|parameter| matches!(parameter, Parameter::Aggregate(_)));
        if call.tail && !copies {
            self.memory.release(frame.stack)?;
            *frame = self.enter(id, function, &call.signature, arguments)?;
            return Ok(());
        }
        self.held_values += frame.cost();
        if self.held_values > VALUE_LIMIT {
            return Err(Stop::OutOfMemory);
        }
        let callee = self.enter(id, function, &call.signature, arguments)?;
        self.callers.push(std::mem::replace(frame, callee));
        Ok(())
    }

    /// Makes the caller the running frame; false if there is none.
    fn leave(&mut self, frame: &mut Frame<'a>) -> Result<bool, Stop> {
        self.memory.release(frame.stack)?;
        let Some(caller) = self.callers.pop() else { return Ok(false) };
        self.held_values -= caller.cost();
        *frame = caller;
        Ok(true)
    }

    /// Gives back the results if the outermost function has returned.
    pub(super) fn return_from(&mut self, frame: &mut Frame<'a>, results: Vec<u128>) -> Result<Option<Vec<u128>>, Stop> {
        match self.leave(frame)?.then(|| frame.running()).flatten() {
            Some(call) => frame.receive(call, results),
            None => return Ok(Some(results)),
        }
        Ok(None)
    }

    fn token_width(&self) -> Width {
        (self.module.layout.pointer * JUMP_BUFFER_CELLS as Width).min(64)
    }

    pub(super) fn set_jump(&mut self, frame: &mut Frame, value: Value, buffer: u64) -> Result<(), Stop> {
        self.jumps += 1;
        let token = frame.landings.get(&value).map_or(self.jumps & mask(self.token_width()), |landing| landing.token);
        frame
            .landings
            .insert(value, Landing { token, block: frame.block, position: frame.position, stack: self.memory.stack() });
        self.memory.store(buffer, self.token_width(), token)
    }

    pub(super) fn long_jump(&mut self, frame: &mut Frame<'a>, buffer: u64, passed: u128) -> Result<(), Stop> {
        let token = self.memory.load(buffer, self.token_width())?;
        loop {
            if let Some((&value, &landing)) = frame.landings.iter().find(|(_, landing)| landing.token == token) {
                (frame.block, frame.position) = (landing.block, landing.position);
                frame.finish(value, passed);
                return self.memory.release(landing.stack);
            }
            if !self.leave(frame)? {
                return invalid("a long jump is to a function that is not running");
            }
        }
    }
}
