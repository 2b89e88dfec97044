//! Runs a module directly, as the oracle for front ends, the optimizer and the back end.
//!
//! It is strict where compiled code would go wrong silently, and it keeps its own stack of
//! frames, so a program's recursion is never the host's. The module must be valid.

mod call;
mod execute;
mod memory;

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use isacc_bits::{Width, mask, mask_u64};
use isacc_source::{Diagnostic, Span};

use crate::{DataLayout, Definition, Linkage, Module, Signature, SlotId, SymbolId};
use call::Frame;
pub use memory::Memory;

/// Why a program did not return.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The host ended it, with this status.
    Exit(i64),
    StepLimit,
    OutOfMemory,
    DivisionByZero,
    BadAddress(u64),
    /// Nothing defines this symbol.
    Undefined(String),
    /// Anything else that has no meaning here.
    Invalid(String),
}

impl Display for Stop {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Stop::Exit(status) => write!(out, "exit with status {status}"),
            Stop::StepLimit => write!(out, "the step limit was reached"),
            Stop::OutOfMemory => write!(out, "out of memory or stack"),
            Stop::DivisionByZero => write!(out, "division by zero"),
            Stop::BadAddress(address) => write!(out, "access to {address:#x}, which is in no object"),
            Stop::Undefined(name) => write!(out, "`{name}` is not defined"),
            Stop::Invalid(what) => write!(out, "{what}"),
        }
    }
}

fn invalid<T>(what: &str) -> Result<T, Stop> {
    Err(Stop::Invalid(what.into()))
}

/// Supplies what a module does not define. `()` supplies nothing.
pub trait Host {
    /// Runs an undefined function. `signature` is the caller's, and an aggregate is its address.
    fn call(
        &mut self,
        name: &str,
        _signature: &Signature,
        _arguments: &[u128],
        _memory: &mut Memory,
    ) -> Result<Vec<u128>, Stop> {
        Err(Stop::Undefined(name.into()))
    }

    /// The address of undefined data, asked once before the program starts.
    fn address_of(&mut self, _name: &str, _memory: &mut Memory) -> Option<u64> {
        None
    }

    /// Reads from outside [`Limits::memory`], or from another address space.
    fn load(&mut self, address: u64, _width: Width) -> Result<u128, Stop> {
        Err(Stop::BadAddress(address))
    }

    fn store(&mut self, address: u64, _width: Width, _value: u128) -> Result<(), Stop> {
        Err(Stop::BadAddress(address))
    }
}

impl Host for () {}

#[derive(Clone, Debug)]
pub struct Limits {
    /// Instructions and terminators, over all calls.
    pub steps: u64,
    /// The addresses that data, the stack and what the host allocates may take.
    pub memory: Range<u64>,
}

impl Limits {
    /// A billion steps, and memory that leaves the lowest and highest addresses to the host.
    pub fn new(layout: &DataLayout) -> Limits {
        let highest = mask_u64(layout.pointer);
        Limits { steps: 1_000_000_000, memory: (highest / 16).min(0x1000)..(highest - highest / 16).min(1 << 26) }
    }
}

pub struct Interpreter<'a, Outside: Host> {
    module: &'a Module,
    pub host: Outside,
    pub memory: Memory,
    /// How many steps have run.
    pub steps: u64,
    step_limit: u64,
    addresses: SecondaryMap<SymbolId, Option<u64>>,
    /// The functions and labels, each at the address one above its index.
    code: Vec<SymbolId>,
    /// The slots that each function needs, found at its first call.
    slots: SecondaryMap<SymbolId, Option<Vec<SlotId>>>,
    /// The frames that wait for a call to return, and how many values they hold in all.
    callers: Vec<Frame<'a>>,
    held_values: usize,
    /// Counts `setjump`s, so that a buffer whose function has returned is told from a live one.
    jumps: u128,
    place: (Option<SymbolId>, Span),
}

impl<'a, Outside: Host> Interpreter<'a, Outside> {
    /// Lays out the module's data.
    pub fn new(module: &'a Module, host: Outside, limits: Limits) -> Result<Self, Stop> {
        let mut interpreter = Interpreter {
            module,
            host,
            memory: Memory::new(&module.layout, limits.memory),
            steps: 0,
            step_limit: limits.steps,
            addresses: SecondaryMap::new(),
            code: Vec::new(),
            slots: SecondaryMap::new(),
            callers: Vec::new(),
            held_values: 0,
            jumps: 0,
            place: (None, Span::NONE),
        };
        interpreter.place_symbols()?;
        interpreter.fill_data()?;
        Ok(interpreter)
    }

    fn place_symbols(&mut self) -> Result<(), Stop> {
        for (id, symbol) in &self.module.symbols {
            self.addresses[id] = match &symbol.definition {
                Definition::Alias(_) => None,
                Definition::Data(data) => Some(self.memory.allocate(data.size, symbol.alignment)?),
                Definition::Declared if !symbol.is_code => self
                    .host
                    .address_of(&symbol.name, &mut self.memory)
                    .or((symbol.linkage == Linkage::Weak).then_some(0)),
                Definition::Declared if symbol.linkage == Linkage::Weak => Some(0),
                _ => {
                    self.code.push(id);
                    Some(self.code.len() as u64)
                }
            };
        }
        for id in self.module.symbols.keys() {
            if let Some(target) = self.module.resolve_alias(id) {
                self.addresses[id] = self.addresses[target];
            }
        }
        if self.code.len() as u128 > mask(self.module.layout.code_pointer) { Err(Stop::OutOfMemory) } else { Ok(()) }
    }

    fn fill_data(&mut self) -> Result<(), Stop> {
        for (id, symbol) in &self.module.symbols {
            let Definition::Data(data) = &symbol.definition else { continue };
            let start = self.address_of(id)?;
            self.memory.write(start, data.size)?.fill(0);
            self.memory.write(start, data.units.len() as u64)?.copy_from_slice(&data.units);
            for address in &data.addresses {
                let value = self.address_of(address.symbol)?.wrapping_add_signed(address.addend);
                self.memory.store(start + address.offset, address.width, value.into())?;
            }
            if data.read_only {
                self.memory.protect(start, data.size);
            }
        }
        Ok(())
    }

    pub fn address_of(&self, id: SymbolId) -> Result<u64, Stop> {
        self.addresses[id].ok_or_else(|| Stop::Undefined(self.module.symbols[id].name.clone()))
    }

    /// Calls a function of the module. Data keeps its contents from one call to the next.
    pub fn call(&mut self, name: &str, arguments: &[u128]) -> Result<Vec<u128>, Stop> {
        let id = self.module.find(name).and_then(|id| self.module.resolve_alias(id));
        let defined = id.and_then(|id| Some((id, self.module.symbols[id].function()?)));
        let (id, function) = defined.ok_or_else(|| Stop::Undefined(name.into()))?;
        let stack = self.memory.stack();
        let mut frame = self.enter(id, function, &function.signature, arguments)?;
        let results = self.run(&mut frame);
        self.place = (Some(frame.symbol), frame.span());
        self.callers.clear();
        self.held_values = 0;
        self.memory.release(stack)?;
        results
    }

    /// Describes why the last call stopped, and where.
    pub fn explain(&self, stop: &Stop) -> Diagnostic {
        let (function, span) = self.place;
        let within = function.map_or(String::new(), |id| format!(", in `{}`", self.module.symbols[id].name));
        Diagnostic::error(span, format!("{stop}{within}"))
    }

    /// The function or label at a code address.
    fn code_at(&self, address: u128) -> Result<SymbolId, Stop> {
        let index = usize::try_from(address).ok().and_then(|address| address.checked_sub(1));
        index.and_then(|index| self.code.get(index).copied()).ok_or(Stop::BadAddress(address as u64))
    }
}
