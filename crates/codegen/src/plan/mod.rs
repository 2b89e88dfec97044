//! Decides how each operation is done: by a pattern, by a rule that fills the gap with other
//! operations, or by a call to the runtime.
//!
//! A question names an operator and those of its operands that are constant. Rules lead to more
//! questions, often in circles (`sub` from `add`, `add` from `sub`), so all the questions that one
//! leads to are answered together, by lowering costs until nothing changes.

mod abilities;
mod constants;
mod question;
mod reach;
mod rules;

use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use isacc_bits::{Binary, Unary};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub use constants::Recipe;
pub use question::{Question, Simplified, simplify};
pub use reach::{Part, Reach, Reaches, Region};
pub use rules::{Interpreter, Rule};

use crate::memo::Memo;
use crate::operator::Operator;
use crate::pattern::{Cost, Goal, Pattern, PatternId, Tree};
use crate::registers::RegisterSet;
use crate::target::Target;
use reach::Findings;

#[derive(Clone, Copy, Debug)]
pub enum Method {
    Native(PatternId),
    Rule(&'static Rule),
    Call,
}

#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub method: Method,
    pub cost: Cost,
}

/// The patterns sorted for one goal, and the answers found so far.
struct Plans {
    goal: Goal,
    /// Cheapest first, as are the next two.
    by_operator: FxHashMap<Operator, Vec<PatternId>>,
    /// The patterns that select, by the operator of their condition.
    selects: FxHashMap<Operator, Vec<PatternId>>,
    /// The operators that some pattern does on any registers.
    plain: FxHashSet<Operator>,
    /// Patterns that put a constant or an immediate in a register.
    loaders: Vec<PatternId>,
    copies: Vec<PatternId>,
    cheapest: Cost,
    copy_cost: OnceLock<Cost>,
    answers: Memo<(Question, bool), Option<Answer>>,
    recipes: Memo<u64, Option<Arc<Recipe>>>,
    steps: OnceLock<constants::Steps>,
    offsets: OnceLock<RangeInclusive<i64>>,
    /// What all separate objects share.
    separate: Arc<Findings>,
}

fn is_plain(pattern: &Pattern, usable: RegisterSet) -> bool {
    let leaves = pattern.tree.children().iter().flat_map(|child| match child {
        Tree::Node(Operator::Pair, words) => words,
        leaf => std::slice::from_ref(leaf),
    });
    leaves.zip(0..).all(|(leaf, index)| *leaf == Tree::Register(index))
        && pattern.operands.iter().all(|operand| operand.allowed.meets(usable))
}

impl Plans {
    fn new(target: &Target, goal: Goal) -> Plans {
        let usable = target.registers.usable();
        let (mut selects, mut plain) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        let (mut by_operator, mut loaders, mut copies) = (FxHashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        let patterns = target
            .patterns
            .iter()
            .sorted_by_cached_key(|(_, pattern)| {
                (pattern.cost(goal), pattern.destroyed(), pattern.steps[0].sources.len())
            })
            .collect_vec();
        for &(id, pattern) in &patterns {
            match pattern.tree {
                // A copy is made after allocation, when there is no register to spare.
                Tree::Register(_) => {
                    copies.extend((pattern.operands.len() == 2 && pattern.destroyed() == 0).then_some(id))
                }
                Tree::Immediate(_) | Tree::Constant(_) => loaders.push(id),
                Tree::Node(operator, ref children) => {
                    by_operator.entry(operator).or_default().push(id);
                    plain.extend(is_plain(pattern, usable).then_some(operator));
                    if let (Operator::Select, Some(Tree::Node(test, _))) = (operator, children.first()) {
                        selects.entry(*test).or_default().push(id);
                    }
                }
            }
        }
        let cheapest = patterns.first().map_or(1, |(_, pattern)| pattern.cost(goal));
        Plans {
            goal,
            by_operator,
            selects,
            plain,
            loaders,
            copies,
            cheapest,
            copy_cost: Default::default(),
            answers: Memo::default(),
            recipes: Memo::default(),
            steps: Default::default(),
            offsets: Default::default(),
            separate: Arc::default(),
        }
    }
}

/// The plans of one CPU for each goal, made when first needed.
#[derive(Default)]
pub struct Planners([OnceLock<Plans>; 2]);

impl Planners {
    pub fn of<'t>(&'t self, target: &'t Target, goal: Goal) -> Planner<'t> {
        Planner { target, plans: self.0[goal as usize].get_or_init(|| Plans::new(target, goal)) }
    }
}

#[derive(Clone, Copy)]
pub struct Planner<'t> {
    pub target: &'t Target,
    plans: &'t Plans,
}

/// The questions that a rule's replacement asks, and what it costs besides.
struct Needs<'t> {
    planner: Planner<'t>,
    questions: Vec<Question>,
    cost: Cost,
}

impl Interpreter for Needs<'_> {
    type Value = Option<u64>;

    fn constant(&mut self, value: u64) -> Option<u64> {
        Some(value)
    }

    fn apply(&mut self, operator: Operator, operands: &[Option<u64>]) -> Option<u64> {
        if let &[condition, then, otherwise] = operands {
            self.cost += if operator == Operator::Select { self.planner.select_cost() } else { 1 };
            return condition.and_then(|holds| if holds != 0 { then } else { otherwise });
        }
        match simplify(operator, [operands[0], operands.get(1).copied().flatten()], self.planner.target.cpu.word) {
            Simplified::Constant(value) => return Some(value),
            Simplified::Operand(index) => return operands[index],
            Simplified::Question { question, .. } => self.questions.push(question),
        }
        None
    }
}

/// The ways open to one question.
struct Ways<'t> {
    direct: Option<Answer>,
    rules: Vec<(&'static Rule, Needs<'t>)>,
}

impl<'t> Planner<'t> {
    pub fn goal(self) -> Goal {
        self.plans.goal
    }

    pub fn pattern(self, id: PatternId) -> &'t Pattern {
        &self.target.patterns[id]
    }

    /// The patterns whose tree starts with an operator, cheapest first.
    pub fn patterns(self, operator: Operator) -> impl Iterator<Item = (PatternId, &'t Pattern)> + Clone {
        self.listed(self.starting_with(operator))
    }

    /// The patterns that select on a test, cheapest first.
    pub fn selects(self, test: Operator) -> &'t [PatternId] {
        self.plans.selects.get(&test).map_or(&[], Vec::as_slice)
    }

    pub fn starting_with(self, operator: Operator) -> &'t [PatternId] {
        self.plans.by_operator.get(&operator).map_or(&[], Vec::as_slice)
    }

    /// Whether one pattern does an operation on any registers.
    pub fn has(self, operator: Operator) -> bool {
        self.plans.plain.contains(&operator)
    }

    /// Like [`Planner::patterns`], without those that need a register which cannot be allocated, such as the stack pointer.
    pub fn general_patterns(self, operator: Operator) -> impl Iterator<Item = (PatternId, &'t Pattern)> + Clone {
        self.patterns(operator).filter(move |(_, pattern)| self.is_general(pattern))
    }

    pub fn is_general(self, pattern: &Pattern) -> bool {
        pattern.operands.iter().all(|operand| operand.allowed.meets(self.target.registers.usable()))
    }

    pub fn copies(self) -> impl Iterator<Item = (PatternId, &'t Pattern)> + Clone {
        self.listed(&self.plans.copies)
    }

    pub fn loaders(self) -> impl Iterator<Item = (PatternId, &'t Pattern)> + Clone {
        self.listed(&self.plans.loaders).filter(move |(_, pattern)| self.is_general(pattern))
    }

    fn listed(self, ids: &'t [PatternId]) -> impl Iterator<Item = (PatternId, &'t Pattern)> + Clone {
        ids.iter().map(move |&id| (id, self.pattern(id)))
    }

    pub fn copy_cost(self) -> Cost {
        *self.plans.copy_cost.get_or_init(|| self.copy().map_or(self.plans.cheapest, |copy| copy.cost(self.goal())))
    }

    /// The cheapest copy between general registers.
    pub fn copy(self) -> Option<&'t Pattern> {
        let is_general = |copy: &&Pattern| {
            copy.operands.iter().all(|operand| operand.allowed.meets(self.target.registers.allocatable))
        };
        self.copies().map(|(_, copy)| copy).find(is_general)
    }

    /// A pattern's cost, with half a copy for each input that it destroys: often that input was dead anyway.
    pub fn cost(self, pattern: &Pattern) -> Cost {
        pattern.cost(self.goal()) + if pattern.destroyed() > 0 { pattern.destroyed() * self.copy_cost() / 2 } else { 0 }
    }

    /// What it costs to have a constant in a register. For speed it is halved: constants leave loops.
    pub fn amortized(self, cost: Cost) -> Cost {
        cost / if self.goal() == Goal::Speed { 2 } else { 1 }
    }

    fn select_cost(self) -> Cost {
        2 * self.copy_cost()
    }

    /// The cost of an operation on registers, or with a constant on the right; `None` if it cannot be done.
    pub fn price(self, operator: Operator, constant: Option<u64>) -> Option<Cost> {
        match simplify(operator, [None, constant], self.target.cpu.word) {
            Simplified::Question { question, .. } => self.answer(question, true).map(|answer| answer.cost),
            _ => Some(0),
        }
    }

    /// How an operation on registers is done without calling anything.
    pub fn inline(self, operator: Operator) -> Option<Answer> {
        self.answer(Question { operator, constants: [None; 2] }, false)
    }

    pub fn answer(self, question: Question, may_call: bool) -> Option<Answer> {
        let known = |question: Question| self.plans.answers.known(&(question, may_call));
        if let Some(answer) = known(question) {
            return answer;
        }
        let mut costs: FxHashMap<Question, Option<Answer>> = FxHashMap::default();
        let (mut open, mut pending) = (Vec::new(), vec![question]);
        while let Some(question) = pending.pop() {
            if let Entry::Vacant(entry) = costs.entry(question) {
                let settled = known(question);
                entry.insert(settled.flatten());
                if settled.is_none() {
                    let ways = self.ways(question, may_call);
                    pending.extend(ways.rules.iter().flat_map(|(_, needs)| &needs.questions));
                    open.push((question, ways));
                }
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (question, ways) in open.iter().rev() {
                let by_rule = ways.rules.iter().filter_map(|(rule, needs)| {
                    let cost =
                        needs.questions.iter().try_fold(needs.cost, |sum, need| sum.checked_add(costs[need]?.cost))?;
                    Some(Answer { method: Method::Rule(rule), cost })
                });
                let best = ways.direct.into_iter().chain(by_rule).min_by_key(|answer| answer.cost);
                changed |= costs.insert(*question, best).flatten().map(|old| old.cost) != best.map(|new| new.cost);
            }
        }
        self.plans.answers.record(open.iter().map(|&(question, _)| ((question, may_call), costs[&question])));
        costs[&question]
    }

    fn ways(self, question: Question, may_call: bool) -> Ways<'t> {
        let word = self.target.cpu.word;
        let call =
            self.call_cost(question.operator).filter(|_| may_call).map(|cost| Answer { method: Method::Call, cost });
        let direct = self.native(question).into_iter().chain(call).min_by_key(|answer| answer.cost);
        let applicable =
            rules::rules_for(question.operator).iter().filter(|rule| rule.applies(&question.constants, word));
        let rules = applicable.filter_map(|rule| {
            // Each use of a rule costs a little, so that no circle of them is free.
            let mut needs = Needs { planner: self, questions: Vec::new(), cost: 1 };
            rule.replacement.interpret(&mut needs, &question.constants, word);
            let at_least = needs.cost + needs.questions.len() as Cost * self.plans.cheapest;
            direct.is_none_or(|direct| at_least < direct.cost).then_some((rule, needs))
        });
        Ways { direct, rules: rules.collect() }
    }

    fn native(self, question: Question) -> Option<Answer> {
        let leaf_cost = |pattern: &Pattern, leaf: &Tree, constant: Option<u64>| match (leaf, constant) {
            (Tree::Register(_), None) => Some(0),
            (Tree::Register(index), Some(value)) => {
                let operand = pattern.operands[usize::from(*index)];
                let is_free = !operand.written && self.target.registers.holding(value, operand.allowed).is_some();
                if is_free { Some(0) } else { self.recipe(value).map(|recipe| self.amortized(recipe.cost())) }
            }
            (Tree::Immediate(immediate), Some(value)) => pattern.solve(&self.target.cpu, immediate, value).map(|_| 0),
            (Tree::Constant(fixed), Some(value)) if *fixed == value => Some(0),
            _ => None,
        };
        let answers = self.general_patterns(question.operator).filter_map(|(id, pattern)| {
            let leaves = pattern.tree.children().iter().zip(question.constants);
            let operands: Option<Cost> = leaves.map(|(leaf, constant)| leaf_cost(pattern, leaf, constant)).sum();
            let distinct = !matches!(pattern.tree.children(), [left, right] if left == right);
            Some(Answer { method: Method::Native(id), cost: self.cost(pattern) + operands.filter(|_| distinct)? })
        });
        answers.min_by_key(|answer| answer.cost)
    }

    /// A rough cost for the runtime's version of an operation, in multiples of the cheapest instruction.
    fn call_cost(self, operator: Operator) -> Option<Cost> {
        let word = self.target.cpu.word;
        let instructions = match operator {
            Operator::Binary(Binary::Multiply) => word + 8,
            Operator::Binary(operation) if operation.is_division() => 4 * word + 16,
            Operator::Binary(operation) if operation.is_shift() => 3 * word + 16,
            Operator::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes) => word + 8,
            _ => return None,
        };
        Some(if self.goal() == Goal::Speed { instructions } else { 5 + instructions / 32 } * self.copy_cost())
    }
}
