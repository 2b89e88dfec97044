//! Alias analysis, by the object that an address derives from. Types play no part.
//!
//! Pointers are plain integers, so an address is followed only through additions, phis, selects
//! and alignment masks. Any other use lets the object *escape*, and an address of unknown origin
//! may then point into it. That makes losing track of an address always safe.

use cranelift_entity::SecondaryMap;
use isacc_bits::{Binary, mask_u64, sign_bit};
use isacc_ir::analysis::filled;
use isacc_ir::{Definition, Function, Module, Operation, Parameter, SlotId, Space, SymbolId, Value};
use rustc_hash::FxHashSet;

use super::facts::{Facts, Footprint};
use super::flow::Flow;
use super::node::{Inspect, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(SlotId),
    Symbol(SymbolId),
    /// The memory of an aggregate parameter or result.
    Argument(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub object: Option<Object>,
    pub base: Value,
    pub offset: i64,
    /// `None` where it is not constant.
    pub size: Option<u64>,
    pub space: Space,
    /// The part of memory that others see this location in.
    pub footprint: Footprint,
    /// The base is a parameter, which cannot point into this call's own frame.
    from_caller: bool,
}

/// The memory that an instruction reads, or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    At(Location),
    Within(Footprint),
}

impl Touch {
    pub const NOTHING: Touch = Touch::Within(Footprint::NOTHING);
    pub const EVERYTHING: Touch = Touch::Within(Footprint::EVERYTHING);

    pub fn footprint(&self) -> Footprint {
        match *self {
            Touch::At(location) => location.footprint,
            Touch::Within(footprint) => footprint,
        }
    }
}

pub struct Aliases<'a> {
    module: &'a Module,
    facts: &'a Facts,
    objects: SecondaryMap<Value, Option<Object>>,
    pub escaped: FxHashSet<Object>,
}

/// After this many sweeps over a function, no phi is trusted to keep to one object.
const SWEEPS: usize = 8;

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, flow: &Flow, module: &'a Module, facts: &'a Facts) -> Aliases<'a> {
        let objects = filled(function.values.len());
        let mut aliases = Aliases { module, facts, objects, escaped: FxHashSet::default() };
        for value in function.values.keys() {
            aliases.objects[value] = aliases.root(function, value);
        }
        let mut doubted = SecondaryMap::new();
        for sweep in 0..=SWEEPS {
            if !aliases.sweep(function, flow, &mut doubted, sweep < SWEEPS) {
                break;
            }
        }
        aliases.find_escapes(function, flow);
        aliases
    }

    fn root(&self, function: &Function, value: Value) -> Option<Object> {
        match *function.operation(value) {
            // Firmware walks from a parameter's home to its neighbours, so that is no object.
            Operation::Slot(slot) if function.slots[slot].home_of.is_none() => Some(Object::Slot(slot)),
            Operation::Symbol(id) => {
                let symbol = &self.module.symbols[id];
                (!symbol.is_code && !matches!(symbol.definition, Definition::Alias(_))).then_some(Object::Symbol(id))
            }
            Operation::Parameter(index) => match function.signature.parameters.get(index as usize)? {
                Parameter::Scalar(..) => None,
                Parameter::Aggregate(_) | Parameter::ResultAddress(_) => Some(Object::Argument(index)),
            },
            _ => None,
        }
    }

    /// Assumes that each phi keeps to the object of its first arrival. Returns whether one did not.
    fn sweep(&mut self, function: &Function, flow: &Flow, doubted: &mut SecondaryMap<Value, bool>, hope: bool) -> bool {
        let mut hopeful = Vec::new();
        for (block, value) in flow.instructions(function) {
            self.objects[value] = if !function.is_phi(value) {
                self.derive(function, value)
            } else if hope && !doubted[value] {
                let mut arrivals = function.entries(value).filter(|&(from, _)| !flow.retreats(from, block));
                let first = arrivals.next().and_then(|(_, operand)| self.objects[operand]);
                let object = first.filter(|_| arrivals.all(|(_, operand)| self.objects[operand] == first));
                hopeful.extend(object.map(|_| value));
                object
            } else {
                None
            };
        }
        hopeful.retain(|&phi| function.operands(phi).iter().any(|&operand| self.objects[operand] != self.objects[phi]));
        hopeful.iter().for_each(|&phi| doubted[phi] = true);
        !hopeful.is_empty()
    }

    fn derive(&self, function: &Function, value: Value) -> Option<Object> {
        match function.node(value) {
            Node::Binary(Binary::Add, left, right) => self.objects[left].xor(self.objects[right]),
            // A difference of two addresses is no address, so the right side must look like an index.
            Node::Binary(Binary::Subtract, left, right) => {
                let is_index = matches!(
                    function.node(right),
                    Node::Constant(_) | Node::Binary(Binary::ShiftLeft | Binary::Multiply, ..)
                );
                self.objects[left].filter(|_| is_index)
            }
            Node::Binary(Binary::And, left, right) => self.objects[left]
                .filter(|_| function.bits(right).is_some_and(|bits| bits >= sign_bit(self.module.layout.pointer))),
            Node::Select(_, yes, no) => self.objects[yes].filter(|&object| self.objects[no] == Some(object)),
            _ => None,
        }
    }

    fn find_escapes(&mut self, function: &Function, flow: &Flow) {
        for (_, value) in flow.instructions(function) {
            let operands = function.operands(value);
            let exposed = match function.operation(value) {
                Operation::Load(_) | Operation::Compare(_) => &[],
                Operation::Store(_) | Operation::Fill(_) => &operands[1..],
                Operation::Copy(_) => &operands[2..],
                Operation::Binary(Binary::Subtract) if self.objects[operands[0]] == self.objects[operands[1]] => &[],
                _ => operands,
            };
            let lost = exposed.iter().filter_map(|&operand| self.objects[operand]);
            self.escaped.extend(lost.filter(|&object| self.objects[value] != Some(object)));
        }
        for &block in flow.order() {
            let operands = function.blocks[block].terminator.operands();
            self.escaped.extend(operands.iter().filter_map(|&operand| self.objects[operand]));
        }
    }

    /// Whether something other than this function's own accesses may reach its frame.
    pub fn frame_escapes(&self) -> bool {
        self.escaped.iter().any(|object| !matches!(object, Object::Symbol(_)))
    }

    fn footprint(&self, function: &Function, object: Option<Object>) -> Footprint {
        let Some(object) = object else { return Footprint::SHARED };
        let own = match object {
            Object::Symbol(symbol) => self.facts.footprint(symbol),
            Object::Argument(index) => match function.signature.parameters[index as usize] {
                Parameter::ResultAddress(_) => Footprint::SHARED,
                _ => Footprint::NOTHING,
            },
            Object::Slot(_) => Footprint::NOTHING,
        };
        if self.escaped.contains(&object) { own | Footprint::SHARED } else { own }
    }

    fn location(&self, function: &Function, address: Value, size: Option<u64>, space: Space) -> Location {
        let (base, offset) = function.base_and_offset(address);
        let object = self.objects[base];
        let from_caller = matches!(function.operation(base), Operation::Parameter(_));
        Location { object, base, offset, size, space, footprint: self.footprint(function, object), from_caller }
    }

    /// The place that operand `index` of a load, store, copy or fill points to.
    fn operand_location(&self, function: &Function, value: Value, index: usize) -> Option<Location> {
        let operands = function.operands(value);
        let size_of = |value| Some(self.module.layout.size_of(function.type_of(value)));
        let (access, size) = match function.operation(value) {
            Operation::Load(access) => (access, size_of(value)),
            Operation::Store(access) => (access, size_of(operands[1])),
            Operation::Copy(access) | Operation::Fill(access) => {
                (access, function.bits(operands[2]).and_then(|size| size.try_into().ok()))
            }
            _ => return None,
        };
        Some(self.location(function, operands[index], size, access.space))
    }

    /// The place that a load reads, or that a store, copy or fill writes.
    pub fn accessed(&self, function: &Function, value: Value) -> Option<Location> {
        self.operand_location(function, value, 0)
    }

    /// All of a slot, given its address.
    pub fn whole_slot(&self, function: &Function, address: Value) -> Option<Location> {
        let (&Operation::Slot(slot), Some(_)) = (function.operation(address), self.objects[address]) else {
            return None;
        };
        Some(self.location(function, address, Some(function.slots[slot].size), Space::default()))
    }

    pub fn reads(&self, function: &Function, value: Value) -> Touch {
        let at = |index| self.operand_location(function, value, index).map_or(Touch::EVERYTHING, Touch::At);
        match function.operation(value) {
            Operation::Load(_) => at(0),
            Operation::Copy(_) => at(1),
            Operation::Store(_) | Operation::Fill(_) => Touch::NOTHING,
            Operation::Call(_) => Touch::Within(self.facts.effects_of(function, value).reads),
            other => barrier(other),
        }
    }

    pub fn writes(&self, function: &Function, value: Value) -> Touch {
        match function.operation(value) {
            Operation::Load(_) => Touch::NOTHING,
            Operation::Store(_) | Operation::Copy(_) | Operation::Fill(_) => {
                self.accessed(function, value).map_or(Touch::EVERYTHING, Touch::At)
            }
            Operation::Call(_) => Touch::Within(self.facts.effects_of(function, value).writes),
            other => barrier(other),
        }
    }

    pub fn may_touch(&self, touch: &Touch, location: &Location) -> bool {
        match touch {
            Touch::At(other) => self.may_overlap(other, location),
            Touch::Within(footprint) => footprint.meets(location.footprint),
        }
    }

    /// Whether a write may change what a location holds.
    pub fn may_change(&self, write: &Touch, location: &Location) -> bool {
        let is_constant = matches!(location.object, Some(Object::Symbol(symbol)) if self.facts.constant[symbol]);
        !is_constant && self.may_touch(write, location)
    }

    pub fn may_overlap(&self, first: &Location, second: &Location) -> bool {
        if first.base == second.base {
            let distance = |from: i64, to: i64| to.wrapping_sub(from) as u64 & mask_u64(self.module.layout.pointer);
            let reaches = |a: &Location, b: &Location| a.size.is_none_or(|size| distance(a.offset, b.offset) < size);
            return reaches(first, second) || reaches(second, first);
        }
        match (first.object, second.object) {
            (Some(first), Some(second)) => first == second,
            (Some(Object::Slot(_)), None) if second.from_caller => false,
            (None, Some(Object::Slot(_))) if first.from_caller => false,
            _ => first.footprint.meets(second.footprint),
        }
    }

    /// Whether a location lies inside a slot or variable and is so aligned, so that reading it cannot fault.
    pub fn is_always_readable(&self, function: &Function, location: &Location, alignment: u32) -> bool {
        let (extent, own_alignment) = match *function.operation(location.base) {
            Operation::Slot(slot) => (function.slots[slot].size, function.slots[slot].alignment),
            Operation::Symbol(id) if let Definition::Data(data) = &self.module.symbols[id].definition => {
                (data.size, self.module.symbols[id].alignment)
            }
            _ => return false,
        };
        let (Ok(offset), Some(size)) = (u64::try_from(location.offset), location.size) else { return false };
        size.saturating_add(offset) <= extent && (own_alignment | offset).is_multiple_of(alignment.into())
    }
}

impl Location {
    /// How far into this location another starts, if it lies wholly inside.
    pub fn position_of(&self, inner: &Location) -> Option<u64> {
        let start = u64::try_from(inner.offset.checked_sub(self.offset)?).ok()?;
        let is_inside = start.checked_add(inner.size?)? <= self.size?;
        (self.base == inner.base && self.space == inner.space && is_inside).then_some(start)
    }
}

/// What the operations that name no address may do to memory.
fn barrier(operation: &Operation) -> Touch {
    if operation.has_effect() { Touch::EVERYTHING } else { Touch::NOTHING }
}
