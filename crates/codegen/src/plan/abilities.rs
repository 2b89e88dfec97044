//! What single patterns can do: choose, reach memory, and jump through registers.

use std::ops::RangeInclusive;

use isacc_bits::wrap;
use isacc_cpu::MemoryId;

use super::{Method, Planner};
use crate::operator::{Cell, Operator};
use crate::pattern::{Pattern, PatternId, Tree};
use crate::registers::Physical;

impl<'t> Planner<'t> {
    /// Whether one pattern does an operation on registers.
    pub fn is_native(self, operator: Operator) -> bool {
        self.inline(operator).is_some_and(|answer| matches!(answer.method, Method::Native(_)))
    }

    /// The cheapest pattern that chooses between any two registers.
    pub fn select(self) -> Option<&'t Pattern> {
        let is_free = |pattern: &&Pattern| {
            let (parts, arms) = (pattern.tree.parts(), &pattern.tree.children()[1..]);
            arms.iter()
                .all(|arm| matches!(arm, Tree::Register(_)) && parts.iter().filter(|&&part| part == arm).count() == 1)
        };
        self.general_patterns(Operator::Select).map(|(_, pattern)| pattern).find(is_free)
    }

    /// The constant offsets that a load of a word adds to its address.
    pub fn offsets(self) -> RangeInclusive<i64> {
        self.plans.offsets.get_or_init(|| self.find_offsets()).clone()
    }

    fn find_offsets(self) -> RangeInclusive<i64> {
        let (size, width) = (i128::from(self.target.word_alignment()), self.target.layout.pointer.min(32));
        let holds = |offset: i128| {
            self.general_patterns(Operator::Load(self.target.word_cell())).any(|(_, load)| {
                match load.tree.children()[0].children() {
                    [_, Tree::Immediate(immediate)] => {
                        load.solve(&self.target.cpu, immediate, wrap(offset, 64) as u64).is_some()
                    }
                    _ => false,
                }
            })
        };
        let powers = || (size.trailing_zeros()..width).map(|bits| 1i128 << bits);
        let highest = powers().take_while(|&limit| holds(limit - size)).last().map_or(0, |limit| limit - 1);
        let lowest = powers().take_while(|&limit| holds(-limit)).last().map_or(0, |limit| -limit);
        lowest as i64..=highest as i64
    }

    /// The kinds of load or store that go through a pointer in registers, narrowest first.
    pub fn cells(self, access: fn(Cell) -> Operator, memory: MemoryId) -> impl Iterator<Item = Cell> + 't {
        let unit = self.target.cpu.memories[memory].unit;
        let widths = (1..=self.target.cpu.word / unit).map(move |units| units * unit);
        let cells =
            widths.flat_map(move |width| [false, true].map(|signed| Cell { signed, ..Cell::plain(memory, width) }));
        cells.filter(move |&cell| self.has(access(cell)))
    }

    /// The cheapest jump to the address in one particular register.
    pub fn return_through(self, register: Physical) -> Option<PatternId> {
        let mut jumps = self.patterns(Operator::Jump).filter(|(_, jump)| jump.target == Some(Tree::Register(0)));
        jumps.find(|(_, jump)| matches!(jump.operands[..], [only] if only.allowed.contains(register))).map(|(id, _)| id)
    }

    /// The cheapest jump or call to an address in registers.
    pub fn indirect(self, operator: Operator) -> Option<PatternId> {
        let registers = &self.target.registers;
        let is_free = |pattern: &Pattern| {
            let words = pattern.target_operands();
            !matches!(pattern.target, None | Some(Tree::Immediate(_)))
                && words.iter().all(|&word| pattern.operands[usize::from(word)].allowed.meets(registers.allocatable))
        };
        self.patterns(operator).find(|(_, pattern)| is_free(pattern)).map(|(id, _)| id)
    }
}
