//! What the optimizer and the runtime are told of a CPU.

use isacc_bits::{Binary, Comparison};
use isacc_ir::Costs;

use crate::operator::Operator;
use crate::pattern::{COST_SCALE, Cost, Goal, Pattern, Tree};
use crate::plan::Planner;

pub fn costs(planner: Planner) -> Costs {
    let target = planner.target;
    let scaled = |cost: Cost| (cost / COST_SCALE).max(1);
    let price = |operator: Operator, constant: Option<u64>| planner.price(operator, constant).map_or(1 << 16, scaled);
    let binary = |operation: Binary| price(Operator::Binary(operation), None);
    let shifts = |operation| {
        (0..target.layout.word).map(|count| price(Operator::Binary(operation), Some(count.into()))).collect()
    };
    let first = |operator: Operator| {
        planner.general_patterns(operator).next().map(|(_, pattern)| scaled(planner.cost(pattern)))
    };
    let indirect = planner.indirect(Operator::Jump).map(|id| scaled(planner.cost(planner.pattern(id))));
    let less = Operator::Compare(Comparison::LessUnsigned);
    let is_indexed =
        |(_, load): (_, &Pattern)| matches!(load.tree.children()[0].children(), [Tree::Register(_), Tree::Register(_)]);
    Costs {
        add: binary(Binary::Add),
        shift_left: shifts(Binary::ShiftLeft),
        shift_right: shifts(Binary::ShiftRightUnsigned),
        multiply: binary(Binary::Multiply),
        multiply_high: planner.inline(Operator::Binary(Binary::MultiplyHighUnsigned)).map(|answer| scaled(answer.cost)),
        divide: binary(Binary::DivideUnsigned),
        load: first(Operator::Load(target.word_cell())).unwrap_or(2 * binary(Binary::Add)),
        branch: price(Operator::Test(Comparison::NotEqual), None),
        misprediction: if planner.goal() == Goal::Speed { target.cpu.misprediction } else { 0 },
        call: 2 * first(Operator::Jump).unwrap_or(1),
        condition_value: planner.is_native(less).then(|| price(less, None)),
        select: planner.select().map(|pattern| scaled(planner.cost(pattern))),
        indirect_jump: indirect,
        offsets: planner.offsets(),
        indexed_addressing: target.layout.pointer <= target.layout.word
            && planner.general_patterns(Operator::Load(target.word_cell())).any(is_indexed),
        registers: target.registers.allocatable.len() as u32,
    }
}

pub fn abilities(planner: Planner) -> Vec<&'static str> {
    let target = planner.target;
    let inline = |operation| planner.inline(Operator::Binary(operation)).is_some();
    let halving = planner.price(Operator::Binary(Binary::ShiftRightUnsigned), Some(1));
    let abilities = [
        ("__ISACC_HAS_MULTIPLY__", inline(Binary::Multiply)),
        ("__ISACC_HAS_BARREL_SHIFT__", inline(Binary::ShiftLeft) && inline(Binary::ShiftRightUnsigned)),
        ("__ISACC_HAS_RIGHT_SHIFT__", halving.is_some_and(|cost| cost < 8 * planner.copy_cost())),
        ("__ISACC_HAS_FLOAT__", target.has_floats(32)),
        ("__ISACC_HAS_DOUBLE__", target.has_floats(64)),
        ("__ISACC_STACK_GROWS_UP__", target.abi.stack.grows_up),
    ];
    abilities.into_iter().filter_map(|(name, present)| present.then_some(name)).collect()
}
