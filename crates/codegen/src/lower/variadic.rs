//! The callee's side of a variadic call: saving the registers, and walking a `va_list`.

use isacc_bits::{Binary, Comparison, Width};
use isacc_cpu::{FloatOverflow, FloatVariadic, Overflow, Pairs, Variadic};
use isacc_ir::{Access, Parameter, Type};

use super::Lowering;
use crate::convention::{Class, Parts, is_float};
use crate::graph::{Address, Integer, Node};
use crate::operator::Operator;
use crate::target::Target;

/// A saved float register has room for a vector.
const FLOAT_STRIDE: u64 = 16;

const OFFSET: Width = 32;

/// The saved registers of one kind, and the fields of a list that lead to them.
#[derive(Clone, Copy)]
struct Area {
    stride: u64,
    /// Where it starts and ends among all the saved registers.
    start: u64,
    end: u64,
    base_field: u64,
    offset_field: u64,
    /// Where among all the saved registers the base points.
    base: u64,
}

/// The field that points into the stack, and the areas of the general and of the float registers.
fn fields(target: &Target) -> Option<(u64, [Area; 2])> {
    let (word, registers) = (target.word_size(), &target.registers);
    let middle = registers.arguments.len() as u64 * word;
    let end = middle + registers.float_arguments.len() as u64 * FLOAT_STRIDE;
    let general = Area { stride: word, start: 0, end: middle, base_field: 2 * word, offset_field: 0, base: 0 };
    let floats = Area { stride: FLOAT_STRIDE, start: middle, end, offset_field: word / 2, ..general };
    let from_top = |area: Area, base_field| Area {
        base_field,
        offset_field: 3 * word + area.offset_field,
        base: area.end,
        ..area
    };
    match target.abi.variadic {
        Variadic::Offsets => Some((word, [general, floats])),
        Variadic::Tops => Some((0, [from_top(general, word), from_top(floats, 2 * word)])),
        Variadic::Stack | Variadic::Registers => None,
    }
}

impl Lowering<'_> {
    /// How many registers of each kind the named arguments take.
    fn named_counts(&self) -> [usize; 2] {
        [self.convention.supply.next_general, self.convention.supply.next_float()]
    }

    /// Stores the argument registers that `va_arg` may want.
    pub(super) fn save_unnamed(&mut self) {
        let (target, [general, floats]) = (self.builder.target, self.named_counts());
        let (stride, access) = (target.word_size(), self.builder.word_access());
        let words = self.builder.read_all(&target.registers.arguments[general..]);
        let Some((_, [first, second])) = fields(target) else {
            self.builder.graph.frame.unnamed = words.len() as u64 * stride;
            for (index, &word) in words.iter().rev().enumerate() {
                let address = self.incoming(-((index as u64 + 1) as i64 * stride as i64), stride);
                self.builder.store(&address, &Integer::word(word, self.builder.word), access);
            }
            return;
        };
        let float_words = self.builder.read_all(&target.registers.float_arguments[floats..]);
        let saved = self.builder.temporary(second.end, FLOAT_STRIDE);
        for (area, named, words, width) in
            [(first, general, words, self.builder.word), (second, floats, float_words, target.registers.float_width)]
        {
            for (index, word) in (named as u64..).zip(words) {
                self.builder.store(&saved.plus(area.start + index * area.stride), &Integer::word(word, width), access);
            }
        }
        self.saved_arguments = Some(saved);
    }

    fn store_pointer(&mut self, field: &Address, address: &Address) {
        let width = self.builder.target.layout.pointer;
        let pointer = self.builder.pointer(address, width);
        self.builder.store(field, &pointer, self.access(width));
    }

    fn load_pointer(&mut self, field: &Address) -> Address {
        let width = self.builder.target.layout.pointer;
        Address::at(self.builder.load(field, width, self.access(width), false))
    }

    pub(super) fn variadic_start(&mut self, list: &Address) {
        let below = self.builder.graph.frame.unnamed as i64;
        let start = self.incoming(if below > 0 { -below } else { self.convention.stack_size as i64 }, 0);
        let Some(((stack_field, areas), saved)) = fields(self.builder.target).zip(self.saved_arguments.clone()) else {
            return self.store_pointer(list, &start);
        };
        self.store_pointer(&list.plus(stack_field), &start);
        for (area, named) in areas.into_iter().zip(self.named_counts()) {
            self.store_pointer(&list.plus(area.base_field), &saved.plus(area.base));
            let offset = self
                .builder
                .signed_integer(i128::from(area.start + named as u64 * area.stride) - i128::from(area.base), OFFSET);
            self.builder.store(&list.plus(area.offset_field), &offset, self.access(OFFSET));
        }
    }

    pub(super) fn variadic_argument(&mut self, list: &Address, parameter: &Parameter) -> Integer {
        let target = self.builder.target;
        let floats = target.abi.floats.as_ref().filter(|floats| floats.variadic == FloatVariadic::All);
        let parts = floats.and_then(|floats| target.float_parts(floats, parameter));
        let class = if parts.is_some() { target.by_value(parameter) } else { target.classify(parameter, true) };
        let start = match fields(target) {
            Some((stack_field, areas)) if class.is_small => self.next_saved(list, stack_field, areas, &class, parts),
            found => {
                let field = list.plus(found.map_or(0, |found| found.0));
                let position = self.load_pointer(&field);
                let (start, next) = self.next_stacked(position, &class);
                self.store_pointer(&field, &next);
                start
            }
        };
        let wanted = match parameter {
            Parameter::Scalar(value, _) => value.width(),
            _ if class.indirect => target.layout.pointer,
            _ => return self.builder.pointer(&start, target.layout.pointer),
        };
        let whole =
            self.builder.load(&start, class.words as Width * self.builder.word, self.builder.word_access(), false);
        self.builder.resize(&whole, wanted, false)
    }

    /// The address of the next argument on the stack, and the position after it.
    fn next_stacked(&mut self, mut position: Address, class: &Class) -> (Address, Address) {
        let target = self.builder.target;
        let (size, grows_up) = (class.words * target.word_size(), target.abi.stack.grows_up);
        if class.alignment > target.word_alignment() {
            position = Address::at(
                self.rounded(&position.plus(if grows_up { 0 } else { class.alignment - 1 }), class.alignment),
            );
        }
        let next = position.plus(if grows_up { size.wrapping_neg() } else { size });
        (if grows_up { next.clone() } else { position }, next)
    }

    fn word_of(&mut self, address: &Address) -> Node {
        self.builder.pointer(address, self.builder.word).words[0]
    }

    fn either(&mut self, slack: Node, if_saved: Node, if_stacked: Node) -> Node {
        let zero = self.builder.number(0);
        let is_saved = self.builder.test(Comparison::GreaterOrEqualSigned, slack, zero);
        self.builder.choose(Operator::Select, is_saved, if_saved, if_stacked)
    }

    /// The address of the next argument, which is among the saved registers if enough are left of each kind that it needs.
    fn next_saved(
        &mut self,
        list: &Address,
        stack_field: u64,
        areas: [Area; 2],
        class: &Class,
        parts: Option<Parts>,
    ) -> Address {
        let (target, word) = (self.builder.target, self.builder.word);
        let floats = parts.iter().flatten().filter(|part| is_float(part.1)).count() as u64;
        let counts = [parts.as_ref().map_or(class.words, |parts| parts.len() as u64 - floats), floats];
        let closes = [
            target.abi.overflow == Overflow::Closed,
            target.abi.floats.as_ref().is_some_and(|floats| floats.overflow == FloatOverflow::Closed),
        ];
        let (mut slack, mut updates, mut places) = (self.builder.number(0), Vec::new(), [None, None]);
        for kind in (0..2).filter(|&kind| counts[kind] > 0) {
            let area = areas[kind];
            let held = self.builder.load(&list.plus(area.offset_field), OFFSET, self.access(OFFSET), true);
            let old = self.builder.resize(&held, word, true);
            let is_paired = parts.is_none() && target.abi.pairs != Pairs::Any && class.alignment > area.stride;
            let offset = if is_paired {
                self.rounded(&Address::at(old.clone()).plus(area.stride), 2 * area.stride)
            } else {
                old.clone()
            }
            .words[0];
            let (new, limit) = (
                self.builder.with(Binary::Add, offset, (counts[kind] * area.stride).into()),
                self.builder.number((area.end - area.base).into()),
            );
            let left = self.builder.binary(Binary::Subtract, limit, new);
            slack = self.builder.binary(Binary::Or, slack, left);
            updates.push((area.offset_field, new, if closes[kind] { limit } else { old.words[0] }, OFFSET));
            let base = self.load_pointer(&list.plus(area.base_field));
            let base = self.word_of(&base);
            places[kind] = Some(Address::at(Integer::word(self.builder.binary(Binary::Add, base, offset), word)));
        }
        let position = self.load_pointer(&list.plus(stack_field));
        let (stacked, next) = self.next_stacked(position.clone(), class);
        updates.push((stack_field, self.word_of(&position), self.word_of(&next), word));
        for (field, if_saved, if_stacked, width) in updates {
            let value = Integer::word(self.either(slack, if_saved, if_stacked), width);
            self.builder.store(&list.plus(field), &value, self.access(width));
        }
        let mut place = |lowering: &mut Self, offset: u64, kind: usize| {
            let saved = places[kind].clone().unwrap_or_else(|| stacked.clone());
            places[kind] = Some(saved.plus(areas[kind].stride));
            let (saved, stacked) = (lowering.word_of(&saved), lowering.word_of(&stacked.plus(offset)));
            Address::at(Integer::word(lowering.either(slack, saved, stacked), word))
        };
        let Some(parts) = parts.filter(|parts| parts.len() > 1 || parts[0].0 > 0) else {
            return place(self, 0, usize::from(floats > 0));
        };
        let copy = self.builder.temporary(class.words * target.word_size(), class.alignment);
        for (offset, value) in parts {
            let (from, access) = (
                place(self, offset, usize::from(is_float(value))),
                Access::aligned(target.layout.alignment_of(Type::Int(value.width()))),
            );
            let bits = self.builder.load(&from, value.width(), access, false);
            self.builder.store(&copy.plus(offset), &bits, access);
        }
        copy
    }
}
