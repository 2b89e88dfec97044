//! Reads `gaps.rules`, the CPU-independent ways to do one operation with others.

use std::sync::LazyLock;

use isacc_bits::{Binary, Comparison, Width, mask, sign_bit};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::operator::Operator;

#[derive(Clone, Debug)]
pub enum Expression {
    /// The first or second operand of the operation that is replaced.
    Operand(usize),
    Number(i64),
    Word,
    SignBit,
    Apply(Operator, Vec<Expression>),
}

#[derive(Debug)]
pub struct Rule {
    pub operator: Operator,
    /// Whether the second operand must be a constant, or must not.
    needs_constant: Option<bool>,
    pub replacement: Expression,
    pub condition: Option<Expression>,
    pub text: String,
}

/// What an expression is turned into: nodes of a graph, or just the operations that it needs.
pub trait Interpreter {
    type Value: Copy;
    fn constant(&mut self, value: u64) -> Self::Value;
    fn apply(&mut self, operator: Operator, operands: &[Self::Value]) -> Self::Value;
}

impl Expression {
    pub fn interpret<With: Interpreter>(&self, with: &mut With, operands: &[With::Value], word: Width) -> With::Value {
        match self {
            Expression::Operand(index) => operands[*index],
            Expression::Number(value) => with.constant(*value as u64 & mask(word) as u64),
            Expression::Word => with.constant(word.into()),
            Expression::SignBit => with.constant(sign_bit(word) as u64),
            Expression::Apply(operator, parts) => {
                let parts: SmallVec<[_; 3]> = parts.iter().map(|part| part.interpret(with, operands, word)).collect();
                with.apply(*operator, &parts)
            }
        }
    }

    /// The value for operands of which the constant ones are given.
    pub fn evaluate(&self, operands: &[Option<u64>], word: Width) -> Option<u64> {
        self.interpret(&mut Folder(word), operands, word)
    }
}

struct Folder(Width);

impl Interpreter for Folder {
    type Value = Option<u64>;

    fn constant(&mut self, value: u64) -> Option<u64> {
        Some(value)
    }

    fn apply(&mut self, operator: Operator, operands: &[Option<u64>]) -> Option<u64> {
        operator.apply(&operands.iter().copied().collect::<Option<SmallVec<[_; 3]>>>()?, self.0)
    }
}

impl Rule {
    pub fn applies(&self, operands: &[Option<u64>], word: Width) -> bool {
        self.needs_constant.is_none_or(|needs| needs == operands[1].is_some())
            && self.condition.as_ref().is_none_or(|condition| condition.evaluate(operands, word) == Some(1))
    }
}

static RULES: LazyLock<FxHashMap<Operator, Vec<Rule>>> = LazyLock::new(|| {
    let operators = Operator::unaries().chain(Operator::binaries()).chain(Operator::tests());
    let operators = operators.chain([Operator::SignExtend, Operator::Decide, Operator::Select]);
    let names: FxHashMap<String, Operator> = operators.map(|operator| (operator.name(), operator)).collect();
    let mut rules: FxHashMap<Operator, Vec<Rule>> = FxHashMap::default();
    let lines = include_str!("gaps.rules").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    for text in lines.flat_map(instances) {
        let rule = parse(text, &names);
        rules.entry(rule.operator).or_default().push(rule);
    }
    rules
});

pub fn rules_for(operator: Operator) -> &'static [Rule] {
    RULES.get(&operator).map_or(&[], Vec::as_slice)
}

fn instances(line: &str) -> Vec<String> {
    if line.contains("COMPARISON") {
        let fill = |comparison: &Comparison| {
            line.replace("COMPARISON", comparison.name()).replace("OPPOSITE", comparison.inverted().name())
        };
        Comparison::ALL.iter().map(fill).collect()
    } else if line.contains("STEP") {
        ["1", "2", "4", "8", "16"].map(|step| line.replace("STEP", step)).into()
    } else {
        vec![line.to_owned()]
    }
}

/// The rules are part of the program, and a test reads them all, so a mistake here may panic.
fn parse(text: String, names: &FxHashMap<String, Operator>) -> Rule {
    let (left, right) = text.split_once(" = ").expect("a rule has two sides");
    let (right, condition) =
        right.split_once(" if ").map_or((right, None), |(right, condition)| (right, Some(condition)));
    let operator = names[left.split_once('(').expect("a rule starts with an operation").0];
    let whole = |mut text: &str| expression(&mut text, names);
    Rule {
        operator,
        needs_constant: (left.ends_with("k)") || left.ends_with("r)")).then(|| left.ends_with("k)")),
        replacement: whole(right),
        condition: condition.map(whole),
        text,
    }
}

fn expression(text: &mut &str, names: &FxHashMap<String, Operator>) -> Expression {
    let end = text.find(['(', ',', ')']).unwrap_or(text.len());
    let name = text[..end].trim();
    *text = &text[end..];
    let mut parts = Vec::new();
    if text.starts_with('(') {
        while !text.starts_with(')') {
            *text = &text[1..];
            parts.push(expression(text, names));
        }
        *text = &text[1..];
    }
    let binary = |operation, left, right| Expression::Apply(Operator::Binary(operation), vec![left, right]);
    let half = || binary(Binary::ShiftRightUnsigned, Expression::Word, Expression::Number(1));
    match (name, parts.iter().cloned().exactly_one().ok()) {
        ("a", _) => Expression::Operand(0),
        ("b" | "k" | "r", _) => Expression::Operand(1),
        ("W", _) => Expression::Word,
        ("MIN", _) => Expression::SignBit,
        ("sign", Some(value)) => {
            binary(Binary::ShiftRightSigned, value, binary(Binary::Add, Expression::Word, Expression::Number(-1)))
        }
        ("high", Some(value)) => binary(Binary::ShiftRightUnsigned, value, half()),
        ("low", Some(value)) => {
            binary(Binary::And, value, binary(Binary::ShiftRightUnsigned, Expression::Number(-1), half()))
        }
        _ if parts.is_empty() => Expression::Number(name.parse().expect("a number")),
        _ => Expression::Apply(names[name], parts),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_keeps_its_meaning() {
        let mut random = fastrand::Rng::with_seed(1);
        for (rule, word) in RULES.values().flatten().cartesian_product([8, 12, 16, 24, 32, 64]) {
            let (all, top) = (mask(word) as u64, sign_bit(word) as u64);
            let edges = (0..u64::from(word)).chain([all, all - 1, all - 3, top, top - 1, top + 1, all << 3 & all]);
            let values = edges.chain((0..24).map(|_| random.u64(..) & all)).collect_vec();
            for operands in values.iter().cartesian_product(&values).map(|(&left, &right)| [left, right]) {
                // A shift by nothing is folded before any rule is asked.
                let is_idle = operands[1] == 0
                    && matches!(rule.operator, Operator::Binary(operation) if operation.identity(word) == Some(0));
                let is_trivial = is_idle || rule.operator == Operator::Binary(Binary::And) && operands[1] == 0;
                let expected = rule.operator.apply(&operands, word);
                if expected.is_some() && !is_trivial && rule.applies(&operands.map(Some), word) {
                    let actual = rule.replacement.evaluate(&operands.map(Some), word);
                    assert_eq!(actual, expected, "{} on {operands:?} in {word} bits", rule.text);
                }
            }
        }
    }
}
