//! A derived back end: the patterns of one CPU, and what other stages need to know about it.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use cranelift_entity::PrimaryMap;
use isacc_bits::{Binary, Comparison, Resize, Width, wrap};
use isacc_cpu::{Abi, Cpu, Variadic};
use isacc_ir::{Costs, DataLayout, Level};
use isacc_source::{Diagnostic, Diagnostics};

use crate::derive::{Derived, Linkage, Lists, derive};
use crate::operator::{Cell, Operator};
use crate::pattern::{COST_SCALE, Cost, Goal, Pattern, PatternId, Tree};
use crate::plan::{Findings, Method, Planner, Plans};
use crate::registers::{Physical, Registers};
use crate::{requirements, saved};

/// A back end for one CPU.
pub struct Target {
    pub cpu: Arc<Cpu>,
    pub layout: DataLayout,
    pub(crate) abi: Abi,
    pub(crate) registers: Registers,
    pub(crate) patterns: PrimaryMap<PatternId, Pattern>,
    pub(crate) linkage: Option<Linkage>,
    pub(crate) lists: Option<Lists>,
    pub(crate) tolerates_misalignment: bool,
    pub(crate) code_alignment: u64,
    /// Values pass through an accumulator or the like.
    pub(crate) moves_through_carriers: bool,
    /// How operations on half a word extend their results, if there are any.
    pub(crate) half: Option<Resize>,
    /// For speed, then for size.
    plans: [OnceLock<Plans>; 2],
    /// For the same two, what all separate objects share.
    pub(crate) separate: [Arc<Findings>; 2],
    costs: [OnceLock<Costs>; 2],
    offsets: OnceLock<RangeInclusive<i64>>,
}

impl Target {
    /// The errors say what the CPU or its ABI lacks. For a CPU that takes long, there are also bytes for [`Target::restore`].
    pub fn derive(cpu: &Arc<Cpu>) -> Result<(Target, Option<Vec<u8>>), Diagnostics> {
        let (target, saved) = Target::attempt(cpu)?;
        let missing = requirements::missing(&target);
        if missing.0.is_empty() { Ok((target, saved)) } else { Err(missing) }
    }

    /// The back end that this build derived before from the same description.
    pub fn restore(cpu: &Arc<Cpu>, saved: &[u8]) -> Option<Target> {
        let abi = cpu.abi.clone()?;
        Some(Target::new(cpu, Registers::new(cpu, &abi), abi, saved::restore(cpu, saved)?))
    }

    /// Derives whatever patterns there are, whether or not they are enough for C.
    pub(crate) fn attempt(cpu: &Arc<Cpu>) -> Result<(Target, Option<Vec<u8>>), Diagnostics> {
        let abi = cpu.abi.clone().ok_or_else(|| {
            Diagnostic::error(cpu.span, format!("`{}` has no `abi` block, so nothing can be compiled for it", cpu.name))
        })?;
        let registers = Registers::new(cpu, &abi);
        requirements::check_shape(cpu, &abi, &registers)?;
        let (derived, origins) = derive(cpu, &abi, &registers);
        let saved = origins.and_then(|origins| saved::save(&derived, &origins));
        Ok((Target::new(cpu, registers, abi, derived), saved))
    }

    fn new(cpu: &Arc<Cpu>, registers: Registers, abi: Abi, derived: Derived) -> Target {
        let patterns: PrimaryMap<PatternId, Pattern> = derived.patterns.into_iter().collect();
        Target {
            cpu: cpu.clone(),
            layout: layout(cpu, &abi),
            abi,
            registers,
            plans: Default::default(),
            separate: Default::default(),
            costs: Default::default(),
            offsets: OnceLock::new(),
            half: derived.half,
            patterns,
            linkage: derived.linkage,
            tolerates_misalignment: derived.tolerates_misalignment,
            code_alignment: derived.code_alignment,
            moves_through_carriers: derived.moves_through_carriers,
            lists: derived.lists,
        }
    }

    pub(crate) fn planner(&self, level: Level) -> Planner<'_> {
        let goal = if level == Level::Size { Goal::Size } else { Goal::Speed };
        Planner::new(
            self,
            self.plans[goal as usize].get_or_init(|| Plans::new(self.patterns.iter(), goal, self.registers.usable())),
        )
    }

    pub(crate) fn register_named(&self, name: &str) -> Option<Physical> {
        let bare = name.trim_start_matches('%');
        self.registers.number(self.cpu.register(bare).or_else(|| self.cpu.register(&format!("%{bare}")))?)
    }

    pub(crate) fn name_of(&self, register: Physical) -> &str {
        &self.cpu.registers[self.registers.id(register)].name
    }

    /// The address units in a word.
    pub(crate) fn word_size(&self) -> u64 {
        (self.layout.word / self.layout.unit).into()
    }

    pub(crate) fn word_alignment(&self) -> u64 {
        1 << self.word_size().trailing_zeros()
    }

    pub(crate) fn stack_alignment(&self) -> u64 {
        self.abi.stack.alignment.max(self.word_alignment())
    }

    pub(crate) fn words(&self, width: Width) -> usize {
        width.div_ceil(self.layout.word) as usize
    }

    pub(crate) fn word_cell(&self) -> Cell {
        Cell::plain(self.cpu.data, self.layout.word)
    }

    pub(crate) fn float_cell(&self, width: Width) -> Cell {
        Cell { float: true, ..Cell::plain(self.cpu.data, width) }
    }

    /// Whether floats of a width are kept in registers of their own.
    pub(crate) fn has_floats(&self, width: Width) -> bool {
        width <= self.registers.float_width
    }

    /// The address units in a register for floats.
    pub(crate) fn float_size(&self) -> u64 {
        self.registers.float_width.div_ceil(self.layout.unit).into()
    }

    /// What the optimizer needs to know.
    pub fn costs(&self, level: Level) -> Costs {
        let planner = self.planner(level);
        self.costs[planner.goal() as usize].get_or_init(|| self.find_costs(planner)).clone()
    }

    fn find_costs(&self, planner: Planner) -> Costs {
        let scaled = |cost: Cost| (cost / COST_SCALE).max(1);
        let price =
            |operator: Operator, constant: Option<u64>| planner.price(operator, constant).map_or(1 << 16, scaled);
        let binary = |operation: Binary| price(Operator::Binary(operation), None);
        let shifts = |operation| {
            (0..self.layout.word).map(|count| price(Operator::Binary(operation), Some(count.into()))).collect()
        };
        let first = |operator: Operator| {
            planner.general_patterns(operator).next().map(|(_, pattern)| scaled(planner.cost(pattern)))
        };
        let indirect = planner.indirect(Operator::Jump).map(|id| scaled(planner.cost(planner.pattern(id))));
        let less = Operator::Compare(Comparison::LessUnsigned);
        let is_indexed = |(_, load): (_, &Pattern)| {
            matches!(load.tree.children()[0].children(), [Tree::Register(_), Tree::Register(_)])
        };
        Costs {
            add: binary(Binary::Add),
            shift_left: shifts(Binary::ShiftLeft),
            shift_right: shifts(Binary::ShiftRightUnsigned),
            multiply: binary(Binary::Multiply),
            multiply_high: planner
                .inline(Operator::Binary(Binary::MultiplyHighUnsigned))
                .map(|answer| scaled(answer.cost)),
            divide: binary(Binary::DivideUnsigned),
            load: first(Operator::Load(self.word_cell())).unwrap_or(2 * binary(Binary::Add)),
            branch: price(Operator::Test(Comparison::NotEqual), None),
            misprediction: if planner.goal() == Goal::Speed { self.cpu.misprediction } else { 0 },
            call: 2 * first(Operator::Jump).unwrap_or(1),
            condition_value: planner.is_native(less).then(|| price(less, None)),
            select: planner.select().map(|pattern| scaled(planner.cost(pattern))),
            indirect_jump: indirect,
            offsets: planner.offsets(),
            indexed_addressing: self.layout.pointer <= self.layout.word
                && planner.general_patterns(Operator::Load(self.word_cell())).any(is_indexed),
            registers: self.registers.allocatable.len() as u32,
        }
    }

    /// The macros, each to be defined as 1, that tell the runtime what the CPU can do.
    pub fn abilities(&self) -> Vec<&'static str> {
        let planner = self.planner(Level::Speed);
        let inline = |operation| planner.inline(Operator::Binary(operation)).is_some();
        let halving = planner.price(Operator::Binary(Binary::ShiftRightUnsigned), Some(1));
        let abilities = [
            ("__ISACC_HAS_MULTIPLY__", inline(Binary::Multiply)),
            ("__ISACC_HAS_BARREL_SHIFT__", inline(Binary::ShiftLeft) && inline(Binary::ShiftRightUnsigned)),
            ("__ISACC_HAS_RIGHT_SHIFT__", halving.is_some_and(|cost| cost < 8 * planner.copy_cost())),
            ("__ISACC_HAS_FLOAT__", self.has_floats(32)),
            ("__ISACC_HAS_DOUBLE__", self.has_floats(64)),
            ("__ISACC_STACK_GROWS_UP__", self.abi.stack.grows_up),
        ];
        abilities.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
    }
}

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
        self.target.offsets.get_or_init(|| self.find_offsets()).clone()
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
}

fn layout(cpu: &Cpu, abi: &Abi) -> DataLayout {
    let (types, unit) = (&abi.types, cpu.data_memory().unit);
    DataLayout {
        unit,
        word: cpu.word,
        endian: cpu.endian,
        char_is_signed: types.char_is_signed,
        short: types.short,
        int: types.int,
        long: types.long,
        long_long: types.long_long,
        double: types.double,
        pointer: types.pointer,
        code_pointer: types.code_pointer,
        wchar: types.wchar,
        wchar_is_signed: types.wchar_is_signed,
        largest_alignment: types.largest_alignment,
        va_list_size: u64::from(types.pointer.div_ceil(unit))
            * match abi.variadic {
                Variadic::Stack | Variadic::Registers => 1,
                Variadic::Offsets => 3,
                Variadic::Tops => 4,
            },
    }
}
