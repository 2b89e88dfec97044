//! Addresses, and accesses of any size and alignment from those that the CPU has.

use isacc_asm::Name;
use isacc_bits::{Binary, Comparison, Endian, Unary, Width, mask, signed};
use isacc_cpu::MemoryId;
use isacc_ir::{Access, Extension, Space, Type};

use super::{Builder, Integer, Node, Operation, Reference, Words};
use crate::float::FloatOperator;
use crate::operator::{Cell, Operator};
use crate::pattern::{Goal, Immediate, Pattern, PatternId, Tree};
use crate::plan::{Part, Reach, Region};

#[derive(Clone, Debug)]
pub enum Base {
    Words(Words),
    /// `size` is how far an offset may go and still be part of the reference.
    Symbol {
        name: Name,
        region: Region,
        alignment: u64,
        size: u64,
    },
}

/// An address with its constant part kept apart, for the instruction that can add it for free.
#[derive(Clone, Debug)]
pub struct Address {
    pub base: Base,
    pub offset: i64,
}

impl Address {
    pub fn at(pointer: Integer) -> Address {
        Address { base: Base::Words(pointer.words), offset: 0 }
    }

    /// A label or table that the back end makes itself.
    pub fn label(name: Name, region: Region, alignment: u64) -> Address {
        Address { base: Base::Symbol { name, region, alignment, size: 0 }, offset: 0 }
    }

    pub fn plus(&self, distance: u64) -> Address {
        Address { base: self.base.clone(), offset: self.offset.wrapping_add(distance as i64) }
    }
}

/// The same access, to what lies `distance` further on.
fn further(access: Access, distance: u64) -> Access {
    Access { alignment: 1 << (u64::from(access.alignment) | distance).trailing_zeros(), ..access }
}

impl Builder<'_> {
    /// The address of something `distance` from the top of the stack that `base` points at.
    pub fn on_stack(&self, base: Words, distance: u64, size: u64) -> Address {
        let stack = &self.target.abi.stack;
        let offset = if stack.grows_up { -((distance + size) as i64) } else { distance as i64 };
        Address { base: Base::Words(base), offset: offset + stack.bias as i64 }
    }

    pub fn stack_pointer(&mut self) -> Words {
        let stack = &self.target.registers.stack;
        let word = |&register| {
            if self.plan.is_dynamic { self.append(Operation::Read(register), &[]) } else { self.register(register) }
        };
        stack.iter().map(word).collect()
    }

    pub fn set_stack_pointer(&mut self, address: &Address) {
        let pointer = self.pointer(address, self.target.layout.pointer);
        for (&register, &word) in self.target.registers.stack.iter().zip(&pointer.words) {
            self.write(register, word);
        }
    }

    /// The address of something in the frame.
    pub fn in_frame(&mut self, distance: u64, size: u64) -> Address {
        let registers = &self.target.registers;
        let base = if self.plan.is_dynamic { &registers.frame } else { &registers.stack };
        let base = base.iter().map(|&register| self.register(register)).collect();
        self.on_stack(base, distance, size)
    }

    /// Takes space in the frame, near the stack pointer.
    pub fn temporary(&mut self, size: u64, alignment: u64) -> Address {
        let alignment = alignment.min(self.target.stack_alignment());
        let (distance, size) =
            (self.graph.frame.small_end.next_multiple_of(alignment), size.next_multiple_of(alignment));
        self.graph.frame.small_end = distance + size;
        self.in_frame(distance, size)
    }

    /// The reference to a symbol with its offset, if that stays within the symbol.
    fn referring(&self, address: &Address, part: Part) -> Option<Reference> {
        let Base::Symbol { name, region, alignment, size } = &address.base else { return None };
        let alignment = 1 << (alignment | address.offset as u64 | 8).trailing_zeros();
        let reach = Reach { region: self.reaches.settled(*region), alignment, part };
        let size = if matches!(reach.region, Region::Imported | Region::Thread) { 0 } else { *size };
        (address.offset as u64 <= size).then(|| Reference { name: name.clone(), addend: address.offset, reach })
    }

    /// An address as a value.
    pub fn pointer(&mut self, address: &Address, width: Width) -> Integer {
        let count = self.target.words(width);
        let parts = (0..count).map(|index| if count == 1 { Part::Whole } else { Part::Word(index as u8) });
        if let Some(references) = parts.map(|part| self.referring(address, part)).collect::<Option<Vec<_>>>() {
            return Integer {
                words: references.into_iter().map(|reference| self.reference(reference)).collect(),
                width,
            };
        }
        let base = match &address.base {
            Base::Words(words) => Integer { words: words.clone(), width },
            symbol => self.pointer(&Address { base: symbol.clone(), offset: 0 }, width),
        };
        let offset = self.signed_integer(address.offset.into(), width);
        self.wide(Binary::Add, &base, &offset)
    }

    /// Whether some pattern for an access has an immediate, alone or added to a base, that passes the test.
    fn takes(&self, access: Operator, with_base: bool, test: impl Fn(PatternId, &Pattern, &Immediate) -> bool) -> bool {
        self.planner.general_patterns(access).any(|(id, pattern)| {
            let (address, rest) = (&pattern.tree.children()[0], &pattern.tree.children()[1..]);
            let last = if with_base {
                address.children().last().filter(|_| address.operator() == Some(Operator::ADD))
            } else {
                Some(address)
            };
            rest.iter().all(|value| matches!(value, Tree::Register(_)))
                && matches!(last, Some(Tree::Immediate(immediate)) if test(id, pattern, immediate))
        })
    }

    /// The operand of an access, in a form that one of its patterns matches.
    fn operand(&mut self, access: Operator, memory: MemoryId, address: &Address) -> Node {
        let (cpu, reaches, width) = (&self.target.cpu, self.reaches, self.target.layout.pointer);
        let holds = |builder: &Self, with_base, reference: &Reference| {
            builder
                .takes(access, with_base, |id, _, immediate| reaches.argument(id, immediate, reference.reach).is_some())
        };
        let fits = |builder: &Self, with_base, value: u64| {
            builder.takes(access, with_base, |_, pattern, immediate| pattern.solve(cpu, immediate, value).is_some())
        };
        if let Some(whole) = self.referring(address, Part::Whole) {
            if holds(self, false, &whole) {
                return self.reference(whole);
            }
            if let Some(halves) = self.halves(address, &whole).filter(|[_, low]| holds(self, true, low)) {
                let halves = halves.map(|half| self.reference(half));
                return self.pure(Operation::Apply(Operator::ADD), &halves);
            }
        }
        let base = self.pointer(&Address { base: address.base.clone(), offset: 0 }, width);
        let bits = cpu.memories[memory].address;
        let absolute =
            self.value_of(&base).map(|base| (base.wrapping_add(address.offset as u128) & mask(width)) as u64);
        if let Some(absolute) = absolute.filter(|&absolute| fits(self, false, absolute)) {
            return self.pure(Operation::Constant(absolute), &[]);
        }
        let offset = (signed(address.offset as u128, width) as u128 & mask(bits.next_multiple_of(self.word))) as u64;
        let is_folded = offset != 0 && width >= bits && fits(self, true, offset);
        let base = if is_folded { base } else { self.pointer(address, width) };
        let base = match self.resize(&base, bits, false).words[..] {
            [low, high] => self.pure(Operation::Apply(Operator::Pair), &[low, high]),
            ref words => words[0],
        };
        if !is_folded {
            return base;
        }
        let offset = self.pure(Operation::Constant(offset), &[]);
        self.pure(Operation::Apply(Operator::ADD), &[base, offset])
    }

    /// A symbol as a base and an offset, where the base alone is cheaper to make than the whole.
    fn halves(&self, address: &Address, whole: &Reference) -> Option<[Reference; 2]> {
        let offsets = self.planner.offsets();
        let is_usable = address.offset == 0
            && self.target.layout.pointer == self.word
            && *offsets.start() < 0
            && *offsets.start() == !*offsets.end();
        let bits = Some(offsets.start().trailing_zeros() + 1).filter(|_| is_usable)?;
        let halves = [self.referring(address, Part::High(bits))?, self.referring(address, Part::Low(bits))?];
        (self.reaches.recipe(halves[0].reach)?.cost() < self.reaches.recipe(whole.reach)?.cost()).then_some(halves)
    }

    /// The offset and units of each word of a value in memory, least significant first.
    fn word_places(&self, width: Width) -> Vec<(u64, u64)> {
        let (size, stride) = (self.target.layout.size_of(Type::Int(width)), self.target.word_size());
        (0..size).step_by(stride as usize).map(|low| self.place(low, stride.min(size - low), size)).collect()
    }

    /// Where the `units` from significance `low` lie within a value of `size` units.
    fn place(&self, low: u64, units: u64, size: u64) -> (u64, u64) {
        (if self.target.cpu.endian == Endian::Little { low } else { size - low - units }, units)
    }

    /// `is_signed` says which extension the value is likely to need.
    pub fn load(&mut self, address: &Address, width: Width, access: Access, is_signed: bool) -> Integer {
        if access.space != Space::default() {
            return self.load_port(address, width, access);
        }
        let places = self.word_places(width).into_iter();
        let words = places
            .map(|(offset, units)| self.load_word(&address.plus(offset), units, further(access, offset), is_signed))
            .collect();
        Integer { words, width }
    }

    pub(super) fn load_cell(&mut self, cell: Cell, address: &Address, access: Access) -> Node {
        let operand = self.operand(Operator::Load(cell), cell.memory, address);
        self.append(
            if access.volatile { Operation::VolatileLoad(cell) } else { Operation::Apply(Operator::Load(cell)) },
            &[operand],
        )
    }

    pub(super) fn store_cell(&mut self, cell: Cell, address: &Address, value: Node) {
        let operand = self.operand(Operator::Store(cell), cell.memory, address);
        self.append(Operation::Apply(Operator::Store(cell)), &[operand, value]);
    }

    /// Stores an integer, or a float in either form.
    pub fn store(&mut self, address: &Address, value: &Integer, access: Access) {
        if access.space != Space::default() {
            return self.store_port(address, value, access);
        }
        let first = value.words[0];
        let was_bits = self.graph.operator(first) == Some(Operator::Float(FloatOperator::FromBits(value.width)));
        if self.is_float(first) && !was_bits && self.suits_float(value.width, access) {
            return self.store_cell(self.target.float_cell(value.width), address, first);
        }
        let value = &self.bits(value);
        let value = self.resize(value, value.width.next_multiple_of(self.target.layout.unit), false);
        for ((offset, units), word) in self.word_places(value.width).into_iter().zip(value.words) {
            self.store_word(&address.plus(offset), units, further(access, offset), word);
        }
    }

    fn way(&self, operator: fn(Cell) -> Operator, units: u64, access: Access, is_signed: bool) -> Way {
        let (target, planner, memory) = (self.target, self.planner, self.target.cpu.data);
        let width = units as Width * target.layout.unit;
        let is_aligned = u64::from(access.alignment) >= 1 << units.trailing_zeros();
        let exact = [is_signed, !is_signed]
            .map(|signed| Cell { signed, ..Cell::plain(memory, width) })
            .into_iter()
            .find(|&cell| planner.has(operator(cell)));
        let fits_container =
            is_aligned && units.is_power_of_two() && !planner.cells(operator, memory).any(|cell| cell.width < width);
        match exact.filter(|_| is_aligned || target.tolerates_misalignment) {
            Some(cell) => Way::Direct(cell),
            None if units > 1 && !fits_container => Way::Split(units.next_power_of_two() / 2),
            None => Way::Within(
                planner
                    .cells(operator, memory)
                    .find(|cell| cell.width > width)
                    .map_or(target.word_size(), |cell| (cell.width / target.layout.unit).into()),
            ),
        }
    }

    fn load_word(&mut self, address: &Address, units: u64, access: Access, is_signed: bool) -> Node {
        let unit = self.target.layout.unit;
        match self.way(Operator::Load, units, access, is_signed) {
            Way::Direct(cell) => self.load_cell(cell, address, access),
            Way::Split(low_units) => {
                let [low, high] = [(0, low_units, false), (low_units, units - low_units, is_signed)].map(
                    |(low, count, is_signed)| {
                        let (offset, _) = self.place(low, count, units);
                        self.load_word(&address.plus(offset), count, further(access, offset), is_signed)
                    },
                );
                let bits = low_units as Width * unit;
                let (low, high) = (self.extend(low, bits, false), self.with(Binary::ShiftLeft, high, bits.into()));
                self.binary(Binary::Or, low, high)
            }
            Way::Within(outer) => {
                let (start, whole, position) = self.container(address, units, outer, access);
                let contents = self.load_word(&start, outer, whole, false);
                self.shift_units(Binary::ShiftRightUnsigned, contents, position, units, outer)
            }
        }
    }

    fn store_word(&mut self, address: &Address, units: u64, access: Access, value: Node) {
        let unit = self.target.layout.unit;
        match self.way(Operator::Store, units, access, false) {
            Way::Direct(cell) => self.store_cell(cell, address, value),
            Way::Split(low_units) => {
                let high = self.with(Binary::ShiftRightUnsigned, value, (low_units as Width * unit).into());
                for (low, count, part) in [(0, low_units, value), (low_units, units - low_units, high)] {
                    let (offset, _) = self.place(low, count, units);
                    self.store_word(&address.plus(offset), count, further(access, offset), part);
                }
            }
            Way::Within(outer) => {
                let bits = units as Width * unit;
                let (start, whole, position) = self.container(address, units, outer, access);
                let (ones, value) = (self.number(mask(bits) as i128), self.extend(value, bits, false));
                let [place, value] =
                    [ones, value].map(|part| self.shift_units(Binary::ShiftLeft, part, position, units, outer));
                let (contents, others) = (self.load_word(&start, outer, whole, false), self.unary(Unary::Not, place));
                let kept = self.binary(Binary::And, contents, others);
                let merged = self.binary(Binary::Or, kept, value);
                self.store_word(&start, outer, whole, merged);
            }
        }
    }

    /// The cell of `outer` units that holds an access, and how many units up in it the value is.
    fn container(&mut self, address: &Address, units: u64, outer: u64, access: Access) -> (Address, Access, Node) {
        let whole = Access { alignment: 1 << outer.trailing_zeros(), ..access };
        let first = i128::from(self.place(0, units, outer).0);
        if u64::from(access.alignment) >= outer || !outer.is_power_of_two() {
            return (address.clone(), whole, self.number(first));
        }
        let mut pointer = self.pointer(address, self.target.layout.pointer);
        let within = self.with(Binary::And, pointer.words[0], (outer - 1).into());
        pointer.words[0] = self.binary(Binary::Subtract, pointer.words[0], within);
        (Address::at(pointer), whole, self.with(Binary::Xor, within, first))
    }

    /// Shifts by `position` units, a multiple of `step` below `limit`.
    fn shift_units(&mut self, operation: Binary, mut value: Node, position: Node, step: u64, limit: u64) -> Node {
        let unit = self.target.layout.unit;
        if let Some(position) = self.graph.constant(position) {
            return self.with(operation, value, i128::from(position) * i128::from(unit));
        }
        if self.has_barrel_shift() && unit.is_power_of_two() {
            let count = self.with(Binary::ShiftLeft, position, unit.trailing_zeros().into());
            return self.binary(operation, value, count);
        }
        for units in (step.ilog2()..limit.ilog2()).map(|bit| 1 << bit) {
            let (shifted, bit, zero) = (
                self.with(operation, value, units * i128::from(unit)),
                self.with(Binary::And, position, units),
                self.number(0),
            );
            let is_set = self.test(Comparison::NotEqual, bit, zero);
            value = self.choose(Operator::Select, is_set, shifted, value);
        }
        value
    }

    /// The offset and width of each access that covers `size` units, if there are few enough to do inline.
    fn pieces(&mut self, size: &Integer, access: Access, helper: &str) -> Option<Vec<(u64, Width)>> {
        if access.space != Space::default() {
            self.fail("only data memory can be copied or filled");
        }
        let (size, word) = (self.value_of(size)? as u64, self.target.word_size());
        let stride = if self.target.tolerates_misalignment { word } else { word.min(access.alignment.into()) };
        let most = if self.planner.goal() == Goal::Speed { 12 } else { 3 };
        let is_forced = self.name == helper && size < 1 << 12;
        let piece = |offset: u64| (offset, stride.min(size - offset) as Width * self.target.layout.unit);
        (size.div_ceil(stride) <= most || is_forced).then(|| (0..size).step_by(stride as usize).map(piece).collect())
    }

    pub fn copy(&mut self, to: &Address, from: &Address, size: &Integer, access: Access) {
        let Some(pieces) = self.pieces(size, access, "memcpy") else {
            let [to, from] = [to, from].map(|address| self.pointer(address, size.width));
            self.runtime_call("memcpy", &[to, from, size.clone()], (Type::Void, Extension::Zero));
            return;
        };
        for (offset, width) in pieces {
            let value = self.load(&from.plus(offset), width, further(access, offset), false);
            self.store(&to.plus(offset), &value, further(access, offset));
        }
    }

    pub fn fill(&mut self, to: &Address, value: &Integer, size: &Integer, access: Access) {
        let unit = self.target.layout.unit;
        let Some((pieces, value)) = self.pieces(size, access, "memset").zip(self.value_of(value)) else {
            let arguments =
                [self.pointer(to, size.width), self.resize(value, self.target.layout.int, false), size.clone()];
            self.runtime_call("memset", &arguments, (Type::Void, Extension::Zero));
            return;
        };
        let repeated = self.number((mask(self.word) / mask(unit) * (value & mask(unit))) as i128);
        for (offset, width) in pieces {
            self.store(&to.plus(offset), &Integer::word(repeated, width), further(access, offset));
        }
    }
}

/// How an access of at most a word is made.
enum Way {
    Direct(Cell),
    /// As two, of which the less significant has this many units.
    Split(u64),
    /// Through the cell of this many units that holds it.
    Within(u64),
}
