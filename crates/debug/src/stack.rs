//! The stack of calls, found from the registers and the frames of the code.

use std::cmp::Ordering;
use std::rc::Rc;

use isacc_cpu::RegisterId;
use isacc_dwarf::frames::{Base, Home, Origin, Stored};
use isacc_dwarf::{Place, ScopeId, ScopeKind};
use isacc_emu::Machine;

use crate::Atlas;

/// A crash shows this many lines, found among this many frames.
const MOST_LINES: usize = 32;
const MOST_FRAMES: usize = 50_000;

/// A function that is running, or waits for a call to return.
#[derive(Clone)]
pub struct Activation {
    pub pc: u64,
    /// An address within the instruction that it is at.
    pub at: u64,
    /// The address whose rule describes its frame.
    ruled: u64,
    /// What differs from the machine. `None` for the innermost; in others, a register that calls change is unknown.
    restored: Option<Rc<[Restored]>>,
}

type Restored = (RegisterId, Option<u64>);

/// An activation, or a call that was inlined into one.
#[derive(Clone)]
pub struct Frame {
    pub activation: Activation,
    /// The stack pointer as it was before the call.
    pub address: Option<u64>,
    pub scope: Option<ScopeId>,
    pub place: Option<Place>,
    /// A call was inlined here, and has its own frame.
    pub is_outer: bool,
}

/// Tells activations apart, and orders them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Depth {
    pub pointer: u64,
    /// That of a separate stack of return addresses.
    hidden: u64,
}

impl Activation {
    pub fn innermost(machine: &Machine) -> Activation {
        Activation::at(machine.pc())
    }

    pub fn at(pc: u64) -> Activation {
        Activation { pc, at: pc, ruled: pc, restored: None }
    }

    pub fn is_innermost(&self) -> bool {
        self.restored.is_none()
    }

    pub fn register(&self, atlas: &Atlas, machine: &Machine, register: RegisterId) -> Option<u64> {
        let Some(restored) = &self.restored else { return Some(machine.register(register)) };
        let survives = || {
            self.ruled == self.pc || atlas.convention.as_ref().is_some_and(|convention| convention.survives(register))
        };
        let found = restored.iter().find(|entry| entry.0 == register);
        found.map_or_else(|| survives().then(|| machine.register(register)), |entry| entry.1)
    }

    /// The stack pointer as the function started.
    fn first_pointer(&self, atlas: &Atlas, machine: &Machine) -> Option<u64> {
        let convention = atlas.convention.as_ref()?;
        let (base, offset) = atlas.frames(machine, self.at)?.at(self.ruled)?.base?;
        Some(convention.moved(convention.pointer(base, |word| self.register(atlas, machine, word))?, -offset))
    }

    /// DWARF's canonical frame address.
    pub fn address(&self, atlas: &Atlas, machine: &Machine) -> Option<u64> {
        let (convention, frames) = (atlas.convention.as_ref()?, atlas.frames(machine, self.at)?);
        Some(convention.moved(self.first_pointer(atlas, machine)?, frames.popped))
    }

    /// Of the stack pointer.
    pub fn top(&self, atlas: &Atlas, machine: &Machine) -> Depth {
        let register = |register| self.register(atlas, machine, register);
        let convention = atlas.convention.as_ref();
        let hidden = match convention.and_then(|convention| convention.origin) {
            Some(Origin::Hidden { pointer, step, .. }) => {
                register(pointer).unwrap_or(0).wrapping_mul(step.signum() as u64)
            }
            _ => 0,
        };
        Depth {
            pointer: convention.and_then(|convention| convention.pointer(Base::Stack, register)).unwrap_or(0),
            hidden,
        }
    }

    /// The same at every instruction of the function.
    pub fn depth(&self, atlas: &Atlas, machine: &Machine) -> Option<Depth> {
        Some(Depth { pointer: self.address(atlas, machine)?, ..self.top(atlas, machine) })
    }

    pub fn caller(&self, atlas: &Atlas, machine: &Machine) -> Option<Activation> {
        let (cpu, convention, frames) = (atlas.cpu, atlas.convention.as_ref()?, atlas.frames(machine, self.at)?);
        let first = self.first_pointer(atlas, machine)?;
        let read = |stored: Stored, base| {
            stored.read(cpu, base, |address| machine.read_units(stored.memory, address, 1).first().copied())
        };
        let value = |&(register, home): &(RegisterId, Home)| match home {
            Home::Stack(offset) => (register, read(convention.save_of(register, offset), first)),
            Home::Register(other) => (register, self.register(atlas, machine, other)),
            Home::Lost => (register, None),
        };
        let mut restored = Vec::from_iter(frames.at(self.ruled)?.homes.iter().map(value));
        let pc = match frames.origin? {
            Origin::Register(link) => match restored.iter().find(|entry| entry.0 == link) {
                Some(entry) => entry.1?,
                None => self.register(atlas, machine, link)?,
            },
            Origin::Stack(stored) => read(stored, first)?,
            Origin::Hidden { stored, pointer, step } => {
                let now = self.register(atlas, machine, pointer)?;
                restored.push((pointer, Some(now.checked_add_signed(-step)?)));
                read(stored, now)?
            }
        };
        let is_usual = frames.origin == convention.origin;
        restored
            .extend(convention.split(convention.moved(first, frames.popped)).map(|(word, value)| (word, Some(value))));
        for older in self.restored.iter().flat_map(|older| older.iter()) {
            restored.extend(restored.iter().all(|newer| newer.0 != older.0).then_some(*older));
        }
        // A call has used the link register, but an interrupt leaves it as it was.
        restored.retain(|entry| !is_usual || Some(entry.0) != convention.abi.link);
        let at = pc.checked_sub(1).filter(|&at| atlas.holds_code(at))?;
        Some(Activation { pc, at, ruled: if is_usual { at } else { pc }, restored: Some(restored.into()) })
    }

    /// Innermost first.
    pub fn frames(&self, atlas: &Atlas, address: Option<u64>) -> Vec<Frame> {
        let (scope, place) = (atlas.info.scope_at(self.at), atlas.place(self.at));
        let outer = |inner: &Frame| {
            let function = &atlas.info.scopes[atlas.info.function_of(inner.scope?)];
            let ScopeKind::Inlined(place) = function.kind else { return None };
            Some(Frame { scope: function.parent, place, is_outer: true, ..inner.clone() })
        };
        std::iter::successors(Some(Frame { activation: self.clone(), address, scope, place, is_outer: false }), outer)
            .collect()
    }
}

impl Depth {
    /// Greater is deeper.
    pub fn compare(self, other: Depth, atlas: &Atlas) -> Ordering {
        let growth = atlas
            .convention
            .as_ref()
            .map_or(0, |convention| convention.growth(convention.distance(other.pointer, self.pointer)));
        (self.hidden.wrapping_sub(other.hidden) as i64, growth).cmp(&(0, 0))
    }
}

impl Frame {
    pub fn function(&self, atlas: &Atlas) -> Option<ScopeId> {
        self.scope.map(|scope| atlas.info.function_of(scope))
    }

    pub fn name<'a>(&self, atlas: &'a Atlas) -> &'a str {
        let described = self.function(atlas).map(|function| &atlas.info.scopes[function].name);
        described.or_else(|| Some(&atlas.symbols.find(self.activation.at)?.name)).map_or("??", String::as_str)
    }

    /// As GDB shows it.
    pub fn text(&self, atlas: &Atlas, arguments: &str) -> String {
        let pc = self.activation.pc;
        let is_at_line =
            self.activation.is_innermost() && atlas.info.line_at(pc).is_some_and(|line| line.addresses.start == pc);
        let address = if is_at_line || self.is_outer { String::new() } else { format!("{pc:#x} in ") };
        let place = self.place.map(|place| format!(" at {}", atlas.place_text(place))).unwrap_or_default();
        format!("{address}{} ({arguments}){place}", self.name(atlas))
    }
}

/// From the innermost to `main`, or as far as can be told.
pub fn walk<'a>(atlas: &'a Atlas, machine: &'a Machine) -> impl Iterator<Item = Frame> + 'a {
    let caller = |callee: &Activation| {
        let caller = callee.caller(atlas, machine)?;
        let order = caller.top(atlas, machine).compare(callee.top(atlas, machine), atlas);
        // Only a function that has called nothing can do without any stack.
        (order.is_lt() || order.is_eq() && callee.is_innermost() && caller.pc != callee.pc).then_some(caller)
    };
    let activations = std::iter::successors(Some(Activation::innermost(machine)), caller);
    let frames = activations.flat_map(|activation| activation.frames(atlas, activation.address(atlas, machine)));
    frames.scan(false, |is_past_main, frame| {
        (!std::mem::replace(is_past_main, frame.name(atlas) == "main")).then_some(frame)
    })
}

/// The lines that tell where a program has crashed. A run of frames that are alike takes one line.
pub fn backtrace(atlas: &Atlas, machine: &Machine) -> String {
    let mut runs: Vec<(usize, String, usize)> = Vec::new();
    let mut frames = walk(atlas, machine).enumerate().peekable();
    while let Some((number, frame)) = frames.next_if(|(number, _)| runs.len() < MOST_LINES && *number < MOST_FRAMES) {
        match (runs.last_mut(), frame.text(atlas, "")) {
            (Some(last), text) if last.1 == text => last.2 += 1,
            (_, text) => runs.push((number, text, 1)),
        }
    }
    if let [(_, only, _)] = &runs[..]
        && only.contains("??")
    {
        return String::new();
    }
    let line = |(number, text, count): &(usize, String, usize)| match count {
        1 => format!("  #{number:<2} {text}\n"),
        _ => format!("  #{number:<2} {text}, {count} times\n"),
    };
    runs.iter().map(line).chain(frames.next().map(|_| "  ...\n".into())).collect()
}
