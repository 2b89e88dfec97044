//! Finds the cheapest way to put a constant, or an address that only the linker knows, in a register.
//!
//! What is wanted is a formula. The search peels off the last instruction (add the low bits,
//! shift, insert a byte), which leaves a simpler formula to make, until one instruction can load
//! it. An address is represented by samples from its range, and each step must suit them all.

use std::cmp::Reverse;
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
    /// Assembly that the ABI gives.
    Lines { lines: Vec<String>, cost: Cost },
}

impl Recipe {
    pub fn cost(&self) -> Cost {
        match self {
            Recipe::Register(_) => 0,
            Recipe::Step { cost, .. } | Recipe::Pool { cost, .. } | Recipe::Lines { cost, .. } => *cost,
        }
    }
}

/// A value of the address, and one of the place that refers to it.
pub type Sample = (u64, u64);

/// The distances, in code units, at which a load is tried for a literal pool. Less than the first needs pools within functions.
const POOL_REACHES: [u64; 7] = [1 << 16, 4000, 2000, 1000, 500, 250, 120];

const PATIENCE: usize = 2000;

/// The patterns that can be the last step in making a constant.
#[derive(Default)]
pub struct Steps {
    combiners: Vec<Combiner>,
    pool: Option<(PatternId, Formula)>,
    pool_reach: u64,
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
    /// The bits of the widest signed number that it holds. A subtraction lacks the lowest value of its own width.
    signed: Width,
}

impl Combiner {
    fn covers(&self, other: &Combiner) -> bool {
        let negative = |combiner: &Combiner| if combiner.operation == Binary::Add { combiner.negative } else { 0 };
        (self.shift, self.kept, self.low) == (other.shift, other.kept, other.low)
            && self.positive >= other.positive
            && negative(self) >= negative(other)
    }
}

#[derive(Clone)]
struct Wanted {
    formula: Formula,
    /// So many low bits are certain to be zero.
    zeros: Width,
}

/// A last step, whose first input is still to be found.
#[derive(Clone)]
struct Last {
    pattern: PatternId,
    others: Vec<Option<Arc<Recipe>>>,
    argument: Option<Formula>,
}

struct Search<'a> {
    planner: Planner<'a>,
    samples: &'a [Sample],
    word: Width,
    /// How many more samples may be looked at before the search settles for any way at all.
    patience: usize,
    /// For each value, the best recipe, or else a cost that none is below.
    found: FxHashMap<SmallVec<[u64; 1]>, Result<Arc<Recipe>, Cost>>,
}

impl<'t> Planner<'t> {
    pub fn recipe(self, value: u64) -> Option<Arc<Recipe>> {
        self.plans.recipes.get(value, || self.recipe_for(Formula::Constant(value.into()), &[(0, 0)]))
    }

    pub fn recipe_for(self, formula: Formula, samples: &[Sample]) -> Option<Arc<Recipe>> {
        let mut search = Search {
            planner: self,
            samples,
            word: self.target.cpu.word,
            patience: PATIENCE,
            found: FxHashMap::default(),
        };
        let pooled = self.steps().pool.clone().map(|(pattern, argument)| {
            let bytes = self.target.cpu.word.div_ceil(8) * if self.goal() == Goal::Size { COST_SCALE } else { 1 };
            Arc::new(Recipe::Pool {
                pattern,
                argument,
                value: formula.clone(),
                cost: self.cost(self.pattern(pattern)) + bytes,
            })
        });
        // On a tie the pool wins for an address, since other toolchains know its relocation.
        let limit = pooled.as_ref().map_or(Cost::MAX, |pooled| pooled.cost());
        let mut built = search.best(Wanted { formula: formula.clone(), zeros: 0 }, limit);
        if let Formula::Constant(value) = formula {
            search.flipped(value as u64, limit, &mut built);
        }
        built.or(pooled)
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

    /// How far ahead a literal pool may be.
    pub fn pool_reach(self) -> u64 {
        self.steps().pool_reach
    }

    /// The one instruction that makes an address from the program counter.
    pub fn relative_recipe(self, samples: &[Sample]) -> Option<Arc<Recipe>> {
        self.loaders().find_map(|(id, pattern)| match &pattern.tree {
            Tree::Immediate(immediate) if pattern.is_relative(immediate) => {
                let argument = Some(self.fit(pattern, immediate, &Formula::VARIABLE, samples)?);
                Some(Arc::new(Recipe::Step { pattern: id, inputs: Vec::new(), argument, cost: self.cost(pattern) }))
            }
            _ => None,
        })
    }

    fn steps(self) -> &'t Steps {
        self.plans.steps.get_or_init(|| {
            let operations = [Binary::Add, Binary::Or, Binary::Xor];
            let patterns =
                || operations.into_iter().flat_map(|operation| self.general_patterns(Operator::Binary(operation)));
            let mut combiners: Vec<_> = patterns().filter_map(|(id, pattern)| self.combiner(id, pattern)).collect();
            if combiners.iter().any(|combiner| combiner.immediate.is_some() && combiner.positive >= 3) {
                combiners.retain(|combiner| combiner.immediate.is_some());
            }
            // Every one that is kept multiplies the search. Those that insert bits come first, as they set a good bound.
            let cost = |combiner: &Combiner| self.pattern(combiner.pattern).cost(self.goal()) / COST_SCALE;
            combiners.sort_by_key(|combiner| {
                (
                    combiner.kept.count_ones() == self.target.cpu.word,
                    cost(combiner),
                    Reverse(combiner.kept),
                    Reverse(combiner.positive + combiner.negative),
                )
            });
            let mut useful: Vec<Combiner> = Vec::new();
            for combiner in combiners.into_iter().filter(|combiner| combiner.positive + combiner.negative > 0) {
                if !useful.iter().any(|other| other.covers(&combiner)) {
                    useful.push(combiner);
                }
            }
            let reaches = POOL_REACHES.into_iter().take(if self.target.code_alignment < self.target.word_alignment() {
                1
            } else {
                usize::MAX
            });
            let (pool, pool_reach) = reaches.filter_map(|reach| Some((self.pool(reach)?, reach))).next().unzip();
            Steps { combiners: useful, pool, pool_reach: pool_reach.unwrap_or(u64::MAX) }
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
        let (positive, negative) = (bits(1), bits(-1));
        let both = positive.min(negative);
        let signed = both + Width::from(holds(wrap(-1 << (both + low), word) as u64));
        Some(Combiner {
            pattern: id,
            operation,
            immediate,
            shift: shift as Width,
            kept,
            low,
            positive,
            negative,
            signed,
        })
    }

    /// A load relative to the program counter, where code can be read as data.
    fn pool(self, reach: u64) -> Option<(PatternId, Formula)> {
        let cpu = &self.target.cpu;
        let samples = [(reach + 64, 64), (2 * reach + 64, 2 * reach)];
        self.general_patterns(Operator::Load(Cell::plain(cpu.code, cpu.word))).find_map(|(id, pattern)| {
            let [Tree::Immediate(immediate)] = pattern.tree.children() else { return None };
            Some((
                id,
                self.fit(pattern, immediate, &Formula::VARIABLE, &samples)
                    .filter(|_| pattern.is_relative(immediate))?,
            ))
        })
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
    /// The cheapest recipe, if it costs less than `limit`.
    fn best(&mut self, mut wanted: Wanted, mut limit: Cost) -> Option<Arc<Recipe>> {
        let value = |&(address, place): &Sample| {
            wanted.formula.at(address.into(), place.into()).map(|value| wrap(value, self.word) as u64)
        };
        let key = self.samples.iter().map(value).collect::<Option<SmallVec<_>>>()?;
        let is_constant = matches!(wanted.formula, Formula::Constant(_));
        let earlier = self.found.get(&key).cloned();
        match &earlier {
            Some(Ok(known)) if is_constant || known.cost() >= limit => {
                return Some(known.clone()).filter(|known| known.cost() < limit);
            }
            // Two formulas may agree on the samples alone. Taking one for the other would be silently
            // wrong for an address outside the extents, so only the cost carries over.
            Some(Ok(known)) if self.patience > 0 => limit = known.cost() + 1,
            Some(Err(floor)) if *floor >= limit => return None,
            _ => {}
        }
        self.found.insert(key.clone(), Err(limit));
        self.patience = self.patience.saturating_sub(self.samples.len());
        if is_constant {
            wanted =
                Wanted { formula: Formula::Constant(signed(key[0].into(), self.word)), zeros: key[0].trailing_zeros() };
        }
        let mut best = self.loaded(&wanted.formula);
        if best.is_none() {
            let combiners = self.planner.steps().combiners.iter();
            let inserters = combiners.clone().take_while(|combiner| combiner.kept.count_ones() < self.word).count();
            combiners.clone().take(inserters).for_each(|combiner| self.combined(combiner, &wanted, limit, &mut best));
            self.shifted(&wanted, limit, &mut best);
            combiners.skip(inserters).for_each(|combiner| self.combined(combiner, &wanted, limit, &mut best));
        }
        self.found.insert(key, best.clone().or(earlier.and_then(Result::ok)).ok_or(limit));
        best.filter(|best| best.cost() < limit)
    }

    fn step(&self, id: PatternId, inputs: Vec<Option<Arc<Recipe>>>, argument: Option<Formula>) -> Arc<Recipe> {
        let cost = self.planner.pattern(id).cost(self.planner.goal())
            + inputs.iter().flatten().map(|input| input.cost()).sum::<Cost>();
        Arc::new(Recipe::Step { pattern: id, inputs, argument, cost })
    }

    /// Replaces `best` if making `rest` and then taking the last step is cheaper, and within the limit.
    fn improve(&mut self, rest: Wanted, last: Last, limit: Cost, best: &mut Option<Arc<Recipe>>) {
        let own = self.planner.pattern(last.pattern).cost(self.planner.goal())
            + last.others.iter().flatten().map(|other| other.cost()).sum::<Cost>();
        let left = best.as_ref().map_or(limit, |best| best.cost().min(limit)).saturating_sub(own);
        let is_first_way = left > Cost::MAX / 2;
        // With the same limit at every depth, a value that cannot be made at all is tried only once.
        let left = if is_first_way { Cost::MAX } else { left };
        if let Some(first) = (is_first_way || self.patience > 0 && left > self.planner.plans.cheapest)
            .then(|| self.best(rest, left))
            .flatten()
        {
            *best =
                Some(self.step(last.pattern, [Some(first)].into_iter().chain(last.others).collect(), last.argument));
        }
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
        match constant {
            Some(value) => {
                loaded.or_else(|| Some(Arc::new(Recipe::Register(registers.holding(value, registers.home)?))))
            }
            None => loaded.or_else(|| self.added_to_zero(wanted)),
        }
    }

    /// Stands in for the load of an immediate, on a CPU that has none.
    fn added_to_zero(&self, wanted: &Formula) -> Option<Arc<Recipe>> {
        if self.planner.loaders().any(|(_, loader)| matches!(loader.tree, Tree::Immediate(_))) {
            return None;
        }
        let zero = self.loaded(&Formula::Constant(0))?;
        self.planner.steps().combiners.iter().find_map(|combiner| {
            let argument =
                self.planner.fit(self.planner.pattern(combiner.pattern), &combiner.immediate?, wanted, self.samples)?;
            Some(self.step(combiner.pattern, vec![Some(zero.clone())], Some(argument)))
        })
    }

    /// The cheapest pattern for `register OPERATION count`, applied to a recipe.
    fn with_count(&self, operation: Binary, count: Width) -> Option<Last> {
        self.planner.general_patterns(Operator::Binary(operation)).find_map(|(id, pattern)| {
            let argument = match pattern.tree.children() {
                [Tree::Register(_), Tree::Constant(fixed)] if *fixed == count.into() => None,
                [Tree::Register(_), Tree::Immediate(immediate)] => {
                    Some(pattern.solve(&self.planner.target.cpu, immediate, count.into())?)
                }
                _ => return None,
            };
            Some(Last { pattern: id, others: Vec::new(), argument: argument.map(Formula::Constant) })
        })
    }

    /// The cheapest pattern that applies an operator to so many registers, all with one value.
    fn plain(&self, operator: Operator, count: u8) -> Option<Last> {
        let leaves: Vec<Tree> = (0..count).map(Tree::Register).collect();
        let found = self.planner.general_patterns(operator).find(|(_, pattern)| pattern.tree.children() == leaves);
        found.map(|(id, _)| Last { pattern: id, others: vec![None; usize::from(count) - 1], argument: None })
    }

    /// Values that give the wanted one when shifted left.
    fn unshifted(&self, wanted: &Formula, count: Width) -> [Formula; 3] {
        [wanted.clone(), low_bits(wanted.clone(), self.word, true), low_bits(wanted.clone(), self.word, false)]
            .map(|whole| whole.with(Arithmetic::ShiftRight, count.into()))
    }

    fn shifted(&mut self, wanted: &Wanted, limit: Cost, best: &mut Option<Arc<Recipe>>) {
        if wanted.zeros == 0 || wanted.zeros >= self.word {
            return;
        }
        let native =
            (1..=wanted.zeros).rev().find_map(|count| Some((count, self.with_count(Binary::ShiftLeft, count)?)));
        let Some((count, last)) = native.or_else(|| Some((1, self.plain(Operator::ADD, 2)?))) else { return };
        for formula in self.unshifted(&wanted.formula, count) {
            self.improve(Wanted { formula, zeros: wanted.zeros - count }, last.clone(), limit, best);
        }
    }

    fn combined(&mut self, combiner: &Combiner, wanted: &Wanted, limit: Cost, best: &mut Option<Arc<Recipe>>) {
        for (rest, part) in self.splits(combiner, wanted) {
            let pattern = self.planner.pattern(combiner.pattern);
            let (argument, second) = match &combiner.immediate {
                Some(immediate) => (self.planner.fit(pattern, immediate, &part, self.samples), None),
                None => (None, self.loaded(&part)),
            };
            if argument.is_some() || second.is_some() {
                self.improve(
                    rest,
                    Last { pattern: combiner.pattern, others: second.into_iter().map(Some).collect(), argument },
                    limit,
                    best,
                );
            }
        }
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
        if combiner.operation == Binary::Add && combiner.signed > 1 {
            let bits = combiner.signed;
            round(bits, 1 << (bits - 1), &|| low_bits(whole.clone(), bits, true));
        }
        round(positive, 0, &|| low_bits(whole.clone(), positive, false));
        if combiner.operation == Binary::Add && positive == 0 {
            let negated = |formula: Formula| Formula::binary(Arithmetic::Subtract, Formula::Constant(0), formula);
            round(negative, mask(negative) as i128, &|| negated(low_bits(negated(whole.clone()), negative, false)));
        }
        splits
    }

    /// Tries a last step that makes a constant no simpler: inverting, negating, or shifting ones to the right.
    fn flipped(&mut self, value: u64, limit: Cost, best: &mut Option<Arc<Recipe>>) {
        let unary =
            |operation: Unary| (operation.apply(value.into(), self.word), self.plain(Operator::Unary(operation), 1));
        let mut ways = Vec::from([Unary::Not, Unary::Negate].map(unary));
        let count = value.leading_zeros() - (64 - self.word);
        if (1..self.word).contains(&count) {
            ways.push((u128::from(value) << count | mask(count), self.with_count(Binary::ShiftRightUnsigned, count)));
        }
        for (source, last) in ways.into_iter().filter_map(|(source, last)| Some((source, last?))) {
            self.improve(Wanted { formula: Formula::Constant(source as i128), zeros: 0 }, last, limit, best);
        }
    }
}
