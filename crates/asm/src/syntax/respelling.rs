//! Goes from a dialect's further spelling to what it stands for.

use cranelift_entity::PrimaryMap;
use isacc_cpu::{Cpu, OperandKind, RuleId, Spelling};

use super::line::Reading;
use crate::model::expression::Operand;

/// The same reading in the description's own spellings, whose operands may be in another order.
pub fn original(cpu: &Cpu, spelling: Spelling, reading: Reading) -> (Spelling, Reading) {
    let is_respelt = |spelling| cpu.dialects.respelling(spelling).is_some();
    if !is_respelt(spelling) && !reading.choices.iter().any(|&choice| is_respelt(Spelling::Instruction(choice))) {
        return (spelling, reading);
    }
    let (spelling, restored) = restore(cpu, spelling, &mut reading.choices.iter(), &mut reading.operands.iter());
    (spelling, Reading { expressions: reading.expressions.clone(), ..restored })
}

fn restore(
    cpu: &Cpu,
    spelling: Spelling,
    choices: &mut std::slice::Iter<RuleId>,
    operands: &mut std::slice::Iter<Operand>,
) -> (Spelling, Reading) {
    let (respelling, declared) = (cpu.dialects.respelling(spelling), cpu.syntax_of(spelling).1);
    let mut parts = PrimaryMap::from_iter(declared.values().map(|_| Reading::default()));
    for (id, operand) in declared {
        let part = &mut parts[respelling.map_or(id, |respelling| respelling.operands[id])];
        if !matches!(operand.kind, OperandKind::Form(_)) {
            part.operands.extend(operands.next().cloned());
        } else if let Some(&choice) = choices.next()
            && let (Spelling::Instruction(rule), inner) = restore(cpu, Spelling::Instruction(choice), choices, operands)
        {
            *part = inner;
            part.choices.insert(0, rule);
        }
    }
    let mut whole = Reading::default();
    for (_, part) in parts {
        whole.choices.extend(part.choices);
        whole.operands.extend(part.operands);
    }
    (respelling.map_or(spelling, |respelling| respelling.of), whole)
}
