//! What `isacc check` says about the derived back end.

use std::fmt;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_bits::{Binary, Comparison, FloatBinary, FloatUnary, Unary, mask};
use isacc_cpu::{Cpu, OperandId, SyntaxPiece};
use isacc_ir::Level;
use isacc_source::{Diagnostic, Diagnostics};
use itertools::Itertools;
use rayon::prelude::*;

use crate::back_end::BackEnd;
use crate::derive::Linkage;
use crate::float::FloatOperator;
use crate::operator::{Cell, Chain, Operator};
use crate::pattern::{COST_SCALE, Pattern, Source, Step, Tree};
use crate::plan::{Method, Planner, Question, Recipe};
use crate::target::Target;
use crate::verify;

/// What `isacc check` prints; its `Display` is the table of operations.
pub struct Report {
    /// Errors say why C cannot be compiled; warnings name features that are missing.
    pub diagnostics: Diagnostics,
    rows: Vec<Row>,
    /// How many patterns were run against the instructions' effects.
    tested: usize,
}

struct Row {
    operation: String,
    status: Status,
    cycles: Option<u32>,
    /// The instructions or the rule, or what would make it possible.
    detail: String,
}

#[derive(Clone, Copy)]
enum Status {
    Native,
    Synthesized,
    Impossible,
}

/// Derives the back end, tests each pattern, and reports each operation.
pub fn check(cpu: &Arc<Cpu>) -> Report {
    let back_end = match BackEnd::attempt(cpu) {
        Ok((back_end, _)) => back_end,
        Err(diagnostics) => return Report { diagnostics, rows: Vec::new(), tested: 0 },
    };
    let (target, mut diagnostics) = (&back_end.target, back_end.missing());
    let patterns = target.patterns.values().as_slice().par_iter();
    let verdicts: Vec<_> = patterns.filter_map(|pattern| Some((pattern, verify::agrees(target, pattern)?))).collect();
    for (pattern, _) in verdicts.iter().filter(|verdict| !verdict.1) {
        let what = pattern.tree.operator().map_or("a move".into(), |operator| format!("`{}`", operator.name()));
        let message =
            format!("`{}` was taken for {what}, but running it gives another result", spelled(target, pattern));
        diagnostics.push(
            Diagnostic::error(pattern.steps[0].rule.span, message)
                .note("this is a fault in isacc, not in the description"),
        );
    }
    diagnostics.0.extend(cpu.boards.iter().filter_map(|board| back_end.check_board(board)));
    let planner = back_end.planner(Level::Speed);
    let rows = [values(planner), floats(planner), memory(planner), control(planner)].into_iter().flatten().collect();
    Report { diagnostics, rows, tested: verdicts.len() }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        writeln!(f, "{:<26}{:<13}{:>6}  how", "operation", "status", "cycles")?;
        for row in &self.rows {
            let status = match row.status {
                Status::Native => "native",
                Status::Synthesized => "synthesized",
                Status::Impossible => "impossible",
            };
            let cycles = row.cycles.map_or(String::new(), |cycles| cycles.to_string());
            writeln!(f, "{:<26}{status:<13}{cycles:>6}  {}", row.operation, row.detail)?;
        }
        writeln!(f, "\n{} derived patterns were tested against the instructions' effects", self.tested)
    }
}

/// A pattern as assembly, with `a`, `b` and so on for its registers and `k` for an immediate.
fn spelled(target: &Target, pattern: &Pattern) -> String {
    let operand = |step: &Step, id: OperandId| match step.sources[id.index()] {
        Source::Operand(index) | Source::AddressOf(index) => char::from(b'a' + index).to_string(),
        Source::Fixed(register) => target.name_of(register).to_owned(),
        Source::Number(value) => value.to_string(),
        Source::Immediate(index, _) if pattern.direct_target().is_some_and(|target| target.index == index) => {
            "label".into()
        }
        Source::Immediate(..) => "k".into(),
    };
    let line = |step: &Step| {
        let pieces = step.rule.syntax.iter().map(|piece| match piece {
            SyntaxPiece::Text(text) => text.clone(),
            SyntaxPiece::Operand(id) => operand(step, *id),
        });
        pieces.collect::<String>().trim().to_owned()
    };
    pattern.steps.iter().map(line).join("; ")
}

fn native(planner: Planner, operation: impl Into<String>, pattern: Option<&Pattern>, otherwise: (Status, &str)) -> Row {
    match pattern {
        Some(pattern) => Row {
            operation: operation.into(),
            status: Status::Native,
            cycles: Some(pattern.cycles),
            detail: spelled(planner.target, pattern),
        },
        None => Row { operation: operation.into(), status: otherwise.0, cycles: None, detail: otherwise.1.into() },
    }
}

fn planned(planner: Planner, operation: &str, operator: Operator, constant: Option<u64>, remedy: &str) -> Row {
    let Some(answer) = planner.answer(Question { operator, constants: [None, constant] }, true) else {
        return native(planner, operation, None, (Status::Impossible, remedy));
    };
    let detail = match answer.method {
        Method::Native(id) => return native(planner, operation, Some(planner.pattern(id)), (Status::Native, "")),
        Method::Rule(rule) if rule.text.len() > 100 => "a long run of simpler operations".into(),
        Method::Rule(rule) => rule.text.split(" if ").next().unwrap_or_default().to_owned(),
        Method::Call => "a call to the runtime; the cycles are an estimate".into(),
    };
    Row { operation: operation.into(), status: Status::Synthesized, cycles: Some(answer.cost / COST_SCALE), detail }
}

fn first<'t>(planner: Planner<'t>, operator: Operator) -> Option<&'t Pattern> {
    let has_immediate = |pattern: &&Pattern| {
        (pattern.tree.parts().iter().any(|part| matches!(part, Tree::Immediate(_))), pattern.tree.parts().len())
    };
    planner.general_patterns(operator).map(|(_, pattern)| pattern).min_by_key(has_immediate)
}

fn values(planner: Planner) -> Vec<Row> {
    const ARITHMETIC: &str = "needs an `add` with a `not`, or a `sub`";
    const LOGIC: &str = "needs one of `and`, `or`, `nand` and `nor`";
    let (word, binary) = (planner.target.cpu.word, Operator::Binary);
    let copy = planner.copy();
    let mut rows =
        vec![native(planner, "copy", copy, (Status::Impossible, "needs a move, or an `add` or `or` with zero"))];
    rows.extend(
        [("small constant", 1), ("any constant", mask(word) as u64 / 7 * 5)]
            .map(|(name, value)| constant(planner, name, value)),
    );
    let operations = [
        ("add", Operator::ADD, None, ARITHMETIC),
        ("subtract", binary(Binary::Subtract), None, ARITHMETIC),
        ("negate", Operator::Unary(Unary::Negate), None, ARITHMETIC),
        ("multiply", binary(Binary::Multiply), None, ""),
        ("divide", binary(Binary::DivideUnsigned), None, ""),
        ("divide, signed", binary(Binary::DivideSigned), None, ""),
        ("remainder", binary(Binary::RemainderUnsigned), None, ""),
        ("and", binary(Binary::And), None, LOGIC),
        ("or", binary(Binary::Or), None, LOGIC),
        ("xor", binary(Binary::Xor), None, LOGIC),
        ("not", Operator::Unary(Unary::Not), None, "needs a `not`, `xor`, `nand`, `nor` or `sub`"),
        ("shift left by 1", binary(Binary::ShiftLeft), Some(1), ARITHMETIC),
        ("shift right by 1", binary(Binary::ShiftRightUnsigned), Some(1), LOGIC),
        ("shift left", binary(Binary::ShiftLeft), None, ""),
        ("shift right", binary(Binary::ShiftRightUnsigned), None, ""),
        ("shift right, signed", binary(Binary::ShiftRightSigned), None, ""),
        ("count leading zeros", Operator::Unary(Unary::LeadingZeros), None, ""),
        ("less than, as 0 or 1", Operator::Compare(Comparison::LessUnsigned), None, "needs a conditional branch"),
    ];
    rows.extend(
        operations.map(|(name, operator, constant, remedy)| planned(planner, name, operator, constant, remedy)),
    );
    rows.extend((word > 8).then(|| planned(planner, "sign-extend 8 bits", Operator::SignExtend, Some(8), LOGIC)));
    rows.push(native(planner, "choose", planner.select(), (Status::Synthesized, "a branch")));
    for (name, chain) in [("add two words", Chain::Add), ("subtract two words", Chain::Subtract)] {
        rows.push(native(
            planner,
            name,
            first(planner, Operator::Chain(chain, 2)),
            (Status::Synthesized, "a comparison finds the carry"),
        ));
    }
    rows
}

fn floats(planner: Planner) -> Vec<Row> {
    let operators = |width| {
        let binary = FloatBinary::ALL.iter().map(move |&operation| FloatOperator::Binary(operation, width));
        binary.chain([FloatOperator::Unary(FloatUnary::SquareRoot, width)]).map(move |operator| (operator, width))
    };
    let row = |(operator, width): (FloatOperator, u32)| {
        let name = format!("{}, {width} bits", operator.name());
        native(planner, name, first(planner, Operator::Float(operator)), (Status::Synthesized, "a call to the runtime"))
    };
    [32, 64].into_iter().filter(|&width| planner.target.has_floats(width)).flat_map(operators).map(row).collect()
}

fn constant(planner: Planner, name: &str, value: u64) -> Row {
    let Some(recipe) = planner.recipe(value) else {
        return native(
            planner,
            name,
            None,
            (Status::Impossible, "needs a load of an immediate, and an `add` or a left shift"),
        );
    };
    let steps = std::iter::successors(Some(&*recipe), |recipe| {
        if let Recipe::Step { inputs, .. } = recipe { inputs.first()?.as_deref() } else { None }
    });
    let patterns = steps.filter_map(|step| match step {
        Recipe::Step { pattern, .. } | Recipe::Pool { pattern, .. } => Some(planner.pattern(*pattern)),
        Recipe::Register(_) | Recipe::Lines { .. } => None,
    });
    let patterns = patterns.collect_vec();
    let status = if patterns.len() > 1 { Status::Synthesized } else { Status::Native };
    let detail = patterns.iter().rev().map(|pattern| spelled(planner.target, pattern)).join("; ");
    Row { operation: name.into(), status, cycles: Some(patterns.iter().map(|pattern| pattern.cycles).sum()), detail }
}

type Access = fn(Cell) -> Operator;

fn memory(planner: Planner) -> Vec<Row> {
    let target = planner.target;
    let widths = [target.layout.unit, target.layout.short, target.layout.word]
        .into_iter()
        .filter(|&width| width <= target.layout.word)
        .unique();
    let accesses = [("load", Operator::Load as Access), ("store", Operator::Store)];
    let row = |((name, access), width): ((&str, Access), u32)| {
        let cells = planner.cells(access, target.cpu.data).collect_vec();
        let pattern = cells.iter().find(|cell| cell.width == width).and_then(|&cell| first(planner, access(cell)));
        let otherwise = if cells.is_empty() {
            (Status::Impossible, "needs one whose address is in a register")
        } else {
            (Status::Synthesized, "from accesses of another width")
        };
        native(planner, format!("{name} {width} bits"), pattern, otherwise)
    };
    accesses.into_iter().cartesian_product(widths).map(row).collect()
}

fn control(planner: Planner) -> Vec<Row> {
    const BRANCH: &str = "needs a branch on zero, on the sign or on a carry";
    const INDIRECT: &str = "needs a jump to an address in a register";
    let tests = [
        ("branch if equal", Comparison::Equal),
        ("branch if less", Comparison::LessUnsigned),
        ("branch if less, signed", Comparison::LessSigned),
    ];
    let mut rows =
        Vec::from(tests.map(|(name, comparison)| planned(planner, name, Operator::Test(comparison), None, BRANCH)));
    let direct = |operator| {
        planner.patterns(operator).map(|(_, pattern)| pattern).find(|pattern| pattern.direct_target().is_some())
    };
    let indirect = |operator| planner.indirect(operator).map(|id| planner.pattern(id));
    let by_register = |how| {
        if indirect(Operator::Jump).is_some() { (Status::Synthesized, how) } else { (Status::Impossible, INDIRECT) }
    };
    let finish = match planner.target.linkage {
        Some(Linkage::Register(link)) => planner.return_through(link).map(|id| planner.pattern(id)),
        _ => first(planner, Operator::Return),
    };
    let is_hidden = matches!(planner.target.linkage, Some(Linkage::Hidden(_)));
    rows.extend([
        native(planner, "jump", direct(Operator::Jump), by_register("through a register")),
        native(planner, "jump through a pointer", indirect(Operator::Jump), (Status::Impossible, INDIRECT)),
        native(planner, "call", direct(Operator::Call), by_register("set the link register, then jump")),
        native(
            planner,
            "call through a pointer",
            indirect(Operator::Call),
            by_register("a jump to the register, with a way back"),
        ),
        native(planner, "return", finish, by_register("copy the link register, then jump")),
        native(
            planner,
            "longjmp",
            None,
            if is_hidden {
                (Status::Impossible, "needs return addresses in a register or on the data stack")
            } else {
                by_register("set the stack pointer, then jump")
            },
        ),
    ]);
    rows
}
