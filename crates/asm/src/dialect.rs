//! Choosing a dialect, and going from a further spelling to what it stands for.

use cranelift_entity::PrimaryMap;
use isacc_cpu::{Cpu, DialectId, OperandKind, RuleId, Spelling};
use isacc_source::{Diagnostic, Span};

use crate::grammar::Reading;
use crate::step::Operand;

/// The directive that changes the dialect, and the name of the description's own.
pub const DIRECTIVE: &str = ".dialect";
pub const OWN: &str = "gnu";

/// Whether this is the dialect that has directives of its own, and is only for whole files.
pub fn is_game_dialect(name: &str) -> bool {
    matches!(name, "turing_complete" | "turing-complete")
}

/// The dialect of this name among those that have the GNU assembler's directives.
pub fn dialect_named(cpu: &Cpu, name: &str, span: Span) -> Result<Option<DialectId>, Diagnostic> {
    let found = cpu.dialects.named(name);
    if found.is_some() || name == OWN {
        return Ok(found);
    }
    let known = Vec::from_iter([OWN].into_iter().chain(cpu.dialects.all.values().map(|dialect| &dialect.name[..])));
    let problem = Diagnostic::error(span, format!("`{}` has no dialect `{name}`", cpu.name));
    Err(problem.note(format!("its dialects are: {}", known.join(", "))))
}

/// The lines to put before and after text in a dialect, so that it can stand among any other.
pub fn dialect_brackets(name: &str) -> [String; 2] {
    [format!("{DIRECTIVE} {name}\n\t"), format!("\n\t{DIRECTIVE} {OWN}")]
}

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
