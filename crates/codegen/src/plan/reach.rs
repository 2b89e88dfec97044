//! Which instructions can hold which addresses, given the extents within which they will lie.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use isacc_bits::{Width, mask};
use isacc_cpu::{Arithmetic, Formula};
use itertools::Itertools;

use super::constants::Sample;
use super::{Planner, Recipe};
use crate::memo::Memo;
use crate::operator::Operator;
use crate::options::Extents;
use crate::pattern::{Cost, Immediate, PatternId, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// Where a jump or call goes.
    Destination,
    Code,
    Data,
    /// A symbol that this module does not define may be any number, such as a device's address.
    Anywhere,
    /// At a distance from the code that the linker knows, wherever both are loaded.
    Near,
    /// Perhaps in a shared library.
    Imported,
    /// Different for each thread.
    Thread,
}

/// How far from the code something [`Region::Near`] may be.
const NEAR: u64 = 1 << 30;

/// Other linkers lead a call to a shared library only from an instruction that reaches about this far.
const IMPORTING_CALL: u64 = 1 << 24;

/// The piece of an address that a word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// All of it, which only an immediate can hold if that is more than a word.
    Whole,
    /// One word, counted from the least significant.
    Word(u8),
    /// So many low bits, as a signed offset.
    Low(Width),
    /// What is left for a base register when those are taken.
    High(Width),
}

impl Part {
    fn formula(self, word: Width) -> Formula {
        match self {
            Part::Whole => Formula::VARIABLE,
            Part::Word(index) => low_bits(
                Formula::VARIABLE.with(Arithmetic::ShiftRight, i128::from(u32::from(index) * word)),
                word,
                false,
            ),
            Part::Low(bits) => low_bits(Formula::VARIABLE, bits, true),
            Part::High(bits) => {
                Formula::VARIABLE.with(Arithmetic::Add, 1 << (bits - 1)).with(Arithmetic::And, -1 << bits)
            }
        }
    }
}

/// All that matters about an address when choosing instructions for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reach {
    pub region: Region,
    /// A power of two that divides it, up to 8.
    pub alignment: u8,
    pub part: Part,
}

/// What has been worked out for one goal and one choice of extents.
#[derive(Default)]
pub struct Findings {
    arguments: Memo<(PatternId, u8, Reach), Option<Arc<Formula>>>,
    recipes: Memo<Reach, Option<Arc<Recipe>>>,
    calls_imports: OnceLock<bool>,
}

pub struct Reaches<'t> {
    pub planner: Planner<'t>,
    pub extents: Extents,
    findings: Arc<Findings>,
}

impl<'t> Reaches<'t> {
    pub fn new(planner: Planner<'t>, extents: Extents) -> Reaches<'t> {
        let is_shared = extents.are_anywhere(&planner.target.cpu);
        let findings = if is_shared { planner.plans.separate.clone() } else { Arc::default() };
        Reaches { planner, extents, findings }
    }

    /// Whether a function from elsewhere can be called by its name. If not, its address is imported.
    pub fn calls_imports(&self) -> bool {
        *self.findings.calls_imports.get_or_init(|| {
            let far = Extents { code: 0..IMPORTING_CALL, ..self.extents.clone() };
            !self.is_position_independent() || Reaches::new(self.planner, far).direct_call().is_some()
        })
    }

    /// Whether code must work wherever it is loaded.
    pub fn is_position_independent(&self) -> bool {
        self.extents.is_separate && !self.planner.target.abi.addresses.local.is_empty()
    }

    /// How something in a region is reached, given the ways that the ABI has.
    pub fn settled(&self, region: Region) -> Region {
        let addresses = &self.planner.target.abi.addresses;
        match region {
            Region::Code | Region::Data if self.is_position_independent() => Region::Near,
            Region::Anywhere if self.extents.is_separate && !addresses.imported.is_empty() => Region::Imported,
            Region::Anywhere if !addresses.local.is_empty() => Region::Near,
            other => other,
        }
    }

    /// The argument, as a formula of the address, with which an immediate holds a piece of it.
    pub fn argument(&self, pattern: PatternId, immediate: &Immediate, reach: Reach) -> Option<Arc<Formula>> {
        match reach.region {
            Region::Near if reach.part == Part::Whole && self.planner.pattern(pattern).is_relative(immediate) => {}
            Region::Near | Region::Imported | Region::Thread => return None,
            _ => {}
        }
        self.findings.arguments.get((pattern, immediate.index, reach), || {
            let wanted = reach.part.formula(self.planner.target.cpu.word);
            self.planner.fit(self.planner.pattern(pattern), immediate, &wanted, &self.samples(reach)).map(Arc::new)
        })
    }

    pub fn recipe(&self, reach: Reach) -> Option<Arc<Recipe>> {
        let (planner, addresses) = (self.planner, &self.planner.target.abi.addresses);
        let given = |lines: &Vec<String>| {
            let cost = (lines.len() as Cost + 1) * planner.copy_cost();
            Some(Arc::new(Recipe::Lines { lines: lines.clone(), cost }))
        };
        self.findings.recipes.get(reach, || match reach.region {
            Region::Near | Region::Imported | Region::Thread if reach.part != Part::Whole => None,
            Region::Near => planner.relative_recipe(&self.samples(reach)).or_else(|| given(&addresses.local)),
            Region::Imported => given(&addresses.imported),
            Region::Thread => given(&addresses.thread),
            _ => planner.recipe_for(reach.part.formula(planner.target.cpu.word), &self.samples(reach)),
        })
    }

    pub fn code(&self, part: Part) -> Reach {
        Reach { region: Region::Destination, alignment: self.planner.target.code_alignment.min(8) as u8, part }
    }

    /// The cheapest jump or call that reaches all code. A CPU that cannot go through a register
    /// gets its longest one, and the linker says if that falls short.
    pub fn direct(&self, operator: Operator) -> Option<(PatternId, Arc<Formula>)> {
        // A jump between functions has no register to spare.
        let usable = || {
            self.planner
                .patterns(operator)
                .filter(|(_, pattern)| operator == Operator::Call || pattern.operands.is_empty())
        };
        let direct = || usable().filter_map(|(id, pattern)| Some((id, pattern.direct_target()?)));
        let reaching = direct().find_map(|(id, target)| Some((id, self.argument(id, target, self.code(Part::Whole))?)));
        reaching.or_else(|| {
            let (id, target) = direct().last().filter(|_| self.planner.indirect(Operator::Jump).is_none())?;
            Some((id, Arc::new(target.arguments(&Formula::VARIABLE).next()?)))
        })
    }

    /// The same for a call, which is a jump where the CPU has no call instruction.
    pub fn direct_call(&self) -> Option<(PatternId, Arc<Formula>)> {
        let by_jump = || self.direct(Operator::Jump).filter(|_| self.planner.patterns(Operator::Call).next().is_none());
        self.direct(Operator::Call).or_else(by_jump)
    }

    fn samples(&self, reach: Reach) -> Vec<Sample> {
        let target = self.planner.target;
        let addresses = match reach.region {
            Region::Code if self.extents.is_separate => 0..(target.cpu.code_memory().size - 1) as u64,
            Region::Code | Region::Destination => self.extents.code.clone(),
            Region::Data => self.extents.data.clone(),
            Region::Near | Region::Imported | Region::Thread => {
                // A rotated immediate holds distances with few bits set, so one has many.
                return vec![(0, NEAR), (NEAR + 1, 0), (NEAR, NEAR), (NEAR / 3, 0)];
            }
            Region::Anywhere => 0..mask(target.cpu.data_memory().address).min(target.cpu.data_memory().size) as u64,
        };
        let places = spread(&(self.extents.code.start..self.extents.code.end.saturating_sub(1)), target.code_alignment);
        // An address may lie just past the last object, but not past the memory.
        let is_code = matches!(reach.region, Region::Code | Region::Destination);
        let limit = target.cpu.memories[if is_code { target.cpu.code } else { target.cpu.data }].size - 1;
        let addresses = spread(&(addresses.start..u128::from(addresses.end).min(limit) as u64), reach.alignment.into());
        let ends = addresses[..2].iter().copied().cartesian_product(places[..2].iter().copied());
        ends.chain(addresses.iter().copied().zip(places.iter().rev().copied().cycle())).collect()
    }
}

/// Both ends of a range, then values that cross each power of two and random ones.
fn spread(range: &Range<u64>, alignment: u64) -> Vec<u64> {
    let last = range.end.max(range.start);
    let mut random = fastrand::Rng::with_seed(0);
    let ones = (0..64).map(|bits| mask(bits) as u64).filter(|value| range.contains(value));
    let inside = ones.chain((0..12).map(|_| random.u64(range.start..=last)));
    [range.start, last].into_iter().chain(inside).map(|value| value & alignment.wrapping_neg()).collect()
}
