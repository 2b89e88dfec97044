//! Finds the cheapest way to put a constant, or an address that only the linker knows, in a register.
//!
//! What is wanted is a formula. The search peels off the last instruction (add the low bits,
//! shift, insert a byte), which leaves a simpler formula to make, until one instruction can load
//! it. An address is represented by samples from its range, and each step must suit them all.

use std::sync::Arc;

use isacc_bits::{Binary, Unary, Width, mask, signed, wrap};
use isacc_cpu::{Arithmetic, Formula};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Planner;
use crate::operator::{Cell, Operator};
use crate::pattern::{COST_SCALE, Cost, Goal, Immediate, Pattern, PatternId, Tree, low_bits};
use crate::registers::Physical;

#[derive(Debug)]
pub enum Recipe {
    /// A register that always holds the value.
    Register(Physical),
    Step {
        pattern: PatternId,
        /// One for each register that the pattern reads; `None` repeats the first.
        inputs: Vec<Option<Arc<Recipe>>>,
        argument: Option<Formula>,
        cost: Cost,
    },
    /// A load from a word placed after the function. `argument` is a formula of that word's address.
    Pool { pattern: PatternId, argument: Formula, value: Formula, cost: Cost },
}

impl Recipe {
    pub fn cost(&self) -> Cost {
        match self {
            Recipe::Register(_) => 0,
            Recipe::Step { cost, .. } | Recipe::Pool { cost, .. } => *cost,
        }
    }
}

/// A value of the address, and one of the place that refers to it.
pub type Sample = (u64, u64);

/// A literal pool must be in reach from anywhere in a function of this many code units.
const POOL_REACH: u64 = 1 << 16;

/// The patterns that can be the last step in making a constant.
#[derive(Default)]
pub struct Steps {
    combiners: Vec<Combiner>,
    pool: Option<(PatternId, Formula)>,
}

/// Computes `((register << shift) & kept) OPERATION part`.
struct Combiner {
    pattern: PatternId,
    operation: Binary,
    /// `None` when the part is in a second register.
    immediate: Option<Immediate>,
    shift: Width,
    kept: u64,
    /// Where the part's lowest bit is, and how many bits it may have when positive and when negative.
    low: Width,
    positive: Width,
    negative: Width,
}

#[derive(Clone)]
struct Wanted {
    formula: Formula,
    /// So many low bits are certain to be zero.
    zeros: Width,
}

pub struct Search<'a> {
    planner: Planner<'a>,
    samples: &'a [Sample],
    word: Width,
    found: FxHashMap<(SmallVec<[u64; 1]>, bool), Option<Arc<Recipe>>>,
}

impl<'t> Planner<'t> {
    pub fn recipe(self, value: u64) -> Option<Arc<Recipe>> {
        self.plans.recipes.get(value, || self.recipe_for(Formula::Constant(value.into()), &[(0, 0)]))
    }

    pub fn recipe_for(self, formula: Formula, samples: &[Sample]) -> Option<Arc<Recipe>> {
        let mut search = Search { planner: self, samples, word: self.target.cpu.word, found: FxHashMap::default() };
        let built = search.best(Wanted { formula: formula.clone(), zeros: 0 }, true);
        let pooled = self.steps().pool.clone().map(|(pattern, argument)| {
            let bytes = self.target.cpu.word.div_ceil(8) * if self.goal() == Goal::Size { COST_SCALE } else { 1 };
            Arc::new(Recipe::Pool { pattern, argument, value: formula, cost: self.cost(self.pattern(pattern)) + bytes })
        });
        // On a tie the pool wins for an address, since other toolchains know its relocation.
        pooled.into_iter().chain(built).min_by_key(|recipe| recipe.cost())
    }

    /// The argument, as a formula, that gives an immediate the wanted value on every sample.
    pub fn fit(
        self,
        pattern: &Pattern,
        immediate: &Immediate,
        wanted: &Formula,
        samples: &[Sample],
    ) -> Option<Formula> {
        if let Formula::Constant(value) = wanted {
            return pattern.solve(&self.target.cpu, immediate, *value as u64).map(Formula::Constant);
        }
        immediate.arguments(wanted).find(|argument| {
            samples.iter().all(|&(address, place)| {
                let values = argument.at(address.into(), place.into()).zip(wanted.at(address.into(), place.into()));
                values.is_some_and(|(argument, wanted)| {
                    immediate.value(argument, place.into()) == wrap(wanted, immediate.width)
                        && pattern.accepts(&self.target.cpu, immediate.index, argument, place)
                })
            })
        })
    }

    fn steps(self) -> &'t Steps {
        self.plans.steps.get_or_init(|| {
            let operations = [Binary::Add, Binary::Or, Binary::Xor];
            let patterns =
                || operations.into_iter().flat_map(|operation| self.general_patterns(Operator::Binary(operation)));
            let mut combiners: Vec<_> = patterns().filter_map(|(id, pattern)| self.combiner(id, pattern)).collect();
            if combiners.iter().all(|combiner| combiner.immediate.is_none() || combiner.positive < 3) {
                combiners.truncate(combiners.len().min(6));
            } else {
                combiners.retain(|combiner| combiner.immediate.is_some());
            }
            Steps { combiners, pool: self.pool() }
        })
    }

    fn combiner(self, id: PatternId, pattern: &Pattern) -> Option<Combiner> {
        let (cpu, word) = (&self.target.cpu, self.target.cpu.word);
        let (Some(Operator::Binary(operation)), [base, part]) = (pattern.tree.operator(), pattern.tree.children())
        else {
            return None;
        };
        let (base, kept) = peel(base, Binary::And).unwrap_or((base, mask(word) as u64));
        let (base, shift) = peel(base, Binary::ShiftLeft).unwrap_or((base, 0));
        let immediate = match (base, part) {
            (Tree::Register(_), Tree::Immediate(immediate)) if !immediate.relative && immediate.offset == 0 => {
                Some(*immediate)
            }
            (Tree::Register(0), Tree::Register(1)) if shift == 0 && kept == mask(word) as u64 => None,
            _ => return None,
        };
        let low = immediate.map_or(0, |immediate| immediate.scale.trailing_zeros());
        let holds = |value: u64| match &immediate {
            Some(immediate) => pattern.solve(cpu, immediate, value).is_some(),
            None => self.loaders().any(
                |(_, loader)| matches!(&loader.tree, Tree::Immediate(leaf) if loader.solve(cpu, leaf, value).is_some()),
            ),
        };
        let bits = |sign: i128| {
            (1..=word - low).take_while(|&bits| holds(wrap((sign * mask(bits) as i128) << low, word) as u64)).count()
                as Width
        };
        let kept = kept & (mask(word) << shift) as u64;
        Some(Combiner {
            pattern: id,
            operation,
            immediate,
            shift: shift as Width,
            kept,
            low,
            positive: bits(1),
            negative: bits(-1),
        })
    }

    /// A load relative to the program counter, where code can be read as data.
    fn pool(self) -> Option<(PatternId, Formula)> {
        let cpu = &self.target.cpu;
        let samples = [(POOL_REACH + 64, 64), (2 * POOL_REACH + 64, 2 * POOL_REACH)];
        self.general_patterns(Operator::Load(Cell { memory: cpu.code, width: cpu.word, signed: false })).find_map(
            |(id, pattern)| {
                let [Tree::Immediate(immediate)] = pattern.tree.children() else { return None };
                Some((id, self.fit(pattern, immediate, &Formula::VARIABLE, &samples).filter(|_| immediate.relative)?))
            },
        )
    }
}

/// The left side and the constant of `left OPERATION constant`.
fn peel(tree: &Tree, operation: Binary) -> Option<(&Tree, u64)> {
    match tree.children() {
        [left, Tree::Constant(constant)] if tree.operator() == Some(Operator::Binary(operation)) => {
            Some((left, *constant))
        }
        _ => None,
    }
}

impl Search<'_> {
    /// `may_flip` allows one step that does not make the value simpler, such as inverting it.
    fn best(&mut self, mut wanted: Wanted, may_flip: bool) -> Option<Arc<Recipe>> {
        let value = |&(address, place): &Sample| {
            wanted.formula.at(address.into(), place.into()).map(|value| wrap(value, self.word) as u64)
        };
        let key = (self.samples.iter().map(value).collect::<Option<SmallVec<_>>>()?, may_flip);
        if let Some(known) = self.found.get(&key) {
            return known.clone();
        }
        self.found.insert(key.clone(), None);
        let constant = matches!(wanted.formula, Formula::Constant(_)).then(|| key.0[0]);
        if let Some(value) = constant {
            wanted =
                Wanted { formula: Formula::Constant(signed(value.into(), self.word)), zeros: value.trailing_zeros() };
        }
        let recipe = self.loaded(&wanted.formula).or_else(|| {
            let mut recipes = self.shifted(&wanted, may_flip);
            for combiner in &self.planner.steps().combiners {
                recipes.extend(self.combined(combiner, &wanted, may_flip));
            }
            recipes.extend(constant.filter(|_| may_flip).into_iter().flat_map(|value| self.flipped(value)));
            recipes.into_iter().min_by_key(|recipe| recipe.cost())
        });
        self.found.insert(key, recipe.clone());
        recipe
    }

    fn step(&self, id: PatternId, inputs: Vec<Option<Arc<Recipe>>>, argument: Option<Formula>) -> Arc<Recipe> {
        let cost = self.planner.pattern(id).cost(self.planner.goal())
            + inputs.iter().flatten().map(|input| input.cost()).sum::<Cost>();
        Arc::new(Recipe::Step { pattern: id, inputs, argument, cost })
    }

    /// One pattern that needs no input.
    fn loaded(&self, wanted: &Formula) -> Option<Arc<Recipe>> {
        let registers = &self.planner.target.registers;
        let constant = if let Formula::Constant(value) = wanted { Some(wrap(*value, self.word) as u64) } else { None };
        let loaded = self.planner.loaders().find_map(|(id, pattern)| match &pattern.tree {
            Tree::Immediate(immediate) => {
                Some(self.step(id, Vec::new(), Some(self.planner.fit(pattern, immediate, wanted, self.samples)?)))
            }
            Tree::Constant(value) if constant == Some(*value) => Some(self.step(id, Vec::new(), None)),
            _ => None,
        });
        loaded.or_else(|| {
            registers.holding(constant?, registers.home).map(|register| Arc::new(Recipe::Register(register)))
        })
    }

    /// The cheapest pattern for `register OPERATION count`, applied to a recipe.
    fn with_count(&self, operation: Binary, count: Width) -> Option<(PatternId, Option<Formula>)> {
        self.planner.general_patterns(Operator::Binary(operation)).find_map(|(id, pattern)| {
            match pattern.tree.children() {
                [Tree::Register(_), Tree::Constant(fixed)] if *fixed == count.into() => Some((id, None)),
                [Tree::Register(_), Tree::Immediate(immediate)] => Some((
                    id,
                    Some(Formula::Constant(pattern.solve(&self.planner.target.cpu, immediate, count.into())?)),
                )),
                _ => None,
            }
        })
    }

    /// Values that give the wanted one when shifted left.
    fn unshifted(&self, wanted: &Formula, count: Width) -> [Formula; 3] {
        [wanted.clone(), low_bits(wanted.clone(), self.word, true), low_bits(wanted.clone(), self.word, false)]
            .map(|whole| whole.with(Arithmetic::ShiftRight, count.into()))
    }

    fn shifted(&mut self, wanted: &Wanted, may_flip: bool) -> Vec<Arc<Recipe>> {
        if wanted.zeros == 0 || wanted.zeros >= self.word {
            return Vec::new();
        }
        let native =
            (1..=wanted.zeros).rev().find_map(|count| Some((count, self.with_count(Binary::ShiftLeft, count)?, 1)));
        let doubling = || {
            let mut sums = self.planner.general_patterns(Operator::ADD);
            sums.find(|(_, pattern)| pattern.tree.children() == [Tree::Register(0), Tree::Register(1)])
                .map(|(id, _)| (1, (id, None), 2))
        };
        let Some((count, (id, argument), reads)) = native.or_else(doubling) else { return Vec::new() };
        let mut recipes = Vec::new();
        for formula in self.unshifted(&wanted.formula, count) {
            if let Some(input) = self.best(Wanted { formula, zeros: wanted.zeros - count }, may_flip) {
                recipes.push(self.step(id, [Some(input), None][..reads].to_vec(), argument.clone()));
            }
        }
        recipes
    }

    fn combined(&mut self, combiner: &Combiner, wanted: &Wanted, may_flip: bool) -> Vec<Arc<Recipe>> {
        let mut recipes = Vec::new();
        for (rest, part) in self.splits(combiner, wanted) {
            let pattern = self.planner.pattern(combiner.pattern);
            let (argument, second) = match &combiner.immediate {
                Some(immediate) => (self.planner.fit(pattern, immediate, &part, self.samples), None),
                None => (None, self.loaded(&part)),
            };
            if (argument.is_some() || second.is_some())
                && let Some(first) = self.best(rest, may_flip)
            {
                recipes.push(self.step(
                    combiner.pattern,
                    [first].into_iter().chain(second).map(Some).collect(),
                    argument,
                ));
            }
        }
        recipes
    }

    /// Ways to divide a value into a part for the combiner and a rest to be made before.
    fn splits(&self, combiner: &Combiner, wanted: &Wanted) -> Vec<(Wanted, Formula)> {
        let whole = &wanted.formula;
        let only = |bits: u128| whole.clone().with(Arithmetic::And, bits as i128);
        if combiner.kept != mask(self.word) as u64 {
            let (kept, part) = (only(combiner.kept.into()), only(!u128::from(combiner.kept) & mask(self.word)));
            let top = 64 - combiner.kept.leading_zeros();
            let rests = if combiner.shift > 0 {
                self.unshifted(&kept, combiner.shift).to_vec()
            } else {
                vec![low_bits(whole.clone(), top.max(1), true), kept]
            };
            return rests.into_iter().map(|formula| (Wanted { formula, zeros: 0 }, part.clone())).collect();
        }
        if combiner.low > 0 {
            let field = mask(combiner.positive) << combiner.low;
            return vec![(Wanted { formula: only(!field), zeros: wanted.zeros }, only(field))];
        }
        let mut splits = Vec::new();
        let mut round = |bits: Width, bias: i128, part: &dyn Fn() -> Formula| {
            if wanted.zeros < bits {
                let biased = if bias == 0 { whole.clone() } else { whole.clone().with(Arithmetic::Add, bias) };
                splits.push((Wanted { formula: biased.with(Arithmetic::And, -1 << bits), zeros: bits }, part()));
            }
        };
        let (positive, negative) = (combiner.positive, combiner.negative);
        if combiner.operation == Binary::Add && positive.min(negative) > 0 {
            let bits = positive.min(negative) + 1;
            round(bits, 1 << (bits - 1), &|| low_bits(whole.clone(), bits, true));
        }
        round(positive, 0, &|| low_bits(whole.clone(), positive, false));
        if combiner.operation == Binary::Add && positive == 0 {
            let negated = |formula: Formula| Formula::binary(Arithmetic::Subtract, Formula::Constant(0), formula);
            round(negative, mask(negative) as i128, &|| negated(low_bits(negated(whole.clone()), negative, false)));
        }
        splits
    }

    /// Makes a constant from its complement, its negation, or ones shifted to the right.
    fn flipped(&mut self, value: u64) -> Vec<Arc<Recipe>> {
        let mut ways = Vec::new();
        for operation in [Unary::Not, Unary::Negate] {
            let mut patterns = self.planner.general_patterns(Operator::Unary(operation));
            let found = patterns.find(|(_, pattern)| pattern.tree.children() == [Tree::Register(0)]);
            ways.extend(found.map(|(id, _)| (operation.apply(value.into(), self.word), (id, None))));
        }
        let count = value.leading_zeros() - (64 - self.word);
        if (1..self.word).contains(&count) {
            ways.extend(
                self.with_count(Binary::ShiftRightUnsigned, count)
                    .map(|step| (u128::from(value) << count | mask(count), step)),
            );
        }
        let make = |(source, (id, argument)): (u128, _)| {
            let input = self.best(Wanted { formula: Formula::Constant(source as i128), zeros: 0 }, false)?;
            Some(self.step(id, vec![Some(input)], argument))
        };
        ways.into_iter().filter_map(make).collect()
    }
}
