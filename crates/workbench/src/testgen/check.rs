//! Making the hardware check its own state against the model.
//!
//! A register is compared with a constant, and a branch is guarded. Anything else is *observed*: an
//! instruction is found whose result or direction changes if that thing does.

use isacc_bits::{Binary, mask};
use isacc_cpu::{ExpressionKind, Instruction, RegisterId};
use itertools::Itertools;

use super::aim::Draft;
use super::jumper::is_direct;
use super::model::{Class, Location, Trial};
use super::set::{HIGHEST_RANK, MOST_CANDIDATES};
use super::tools::{Comparer, Side, Way};
use super::values::{MIXED_BITS, plain_number, shuffle, takes};
use super::writer::Writer;
use crate::facts::{Spot, Variant, zero_register};

/// Bounds the search for a comparison on a CPU that has none.
const MOST_PAIRS: usize = 4000;

/// Whether a location has a value.
#[derive(Clone, Copy)]
struct Question {
    checked: Location,
    value: u128,
    /// The register that the value is put in, unless it is an operand.
    expected: Option<RegisterId>,
}

fn is_fork(variant: &Variant) -> bool {
    (variant.skips || is_direct(variant)) && !variant.reads.is_empty() && !variant.uses_memory()
}

impl<'a> Writer<'a> {
    fn comparison(&self, comparer: &Comparer, Question { checked, value, expected }: Question) -> Option<Draft> {
        let mut draft = Draft { instructions: Vec::new(), inputs: Vec::new(), spares_inputs: true };
        for (variant, sides) in &comparer.steps {
            let (rule, mut sides) = (&variant.rule, sides.iter());
            let holds_value = expected.is_none() && draft.instructions.is_empty();
            let first_number = variant.number_operands().next().filter(|_| holds_value);
            let argument = |operand| match variant.file(operand).map(|file| &self.cpu.files[file]) {
                None if first_number == Some(operand) => {
                    Some(value as i128).filter(|&value| takes(self.cpu, rule, operand, value, self.here()))
                }
                None => plain_number(self.cpu, rule, operand, self.here()),
                Some(file) => {
                    let register = match (sides.next()?, checked) {
                        (Side::Checked, Location::Register(register)) => register,
                        (Side::Checked, Location::Memory(_)) => return None,
                        (Side::Expected, _) => expected?,
                        (Side::Zero, _) => zero_register(self.cpu, file)?,
                    };
                    file.number_of(register).map(i128::from)
                }
            };
            let arguments = rule.operands.keys().map(argument).collect::<Option<_>>()?;
            draft.instructions.push(Instruction { rule: rule.clone(), arguments });
        }
        if let Location::Memory(cells) = checked {
            self.aim_access(&mut draft, 0, cells)?;
        }
        Some(draft)
    }

    /// Whether a comparison goes the other way when any of these bits is wrong.
    fn tells_apart(&self, comparer: &Comparer, question: Question, mut bits: impl Iterator<Item = u32>) -> bool {
        let (Question { checked, value, expected }, Some(draft)) = (question, self.comparison(comparer, question))
        else {
            return false;
        };
        let is_taken = |found: u128| {
            let assumed =
                [(checked, found)].into_iter().chain(expected.map(|register| (Location::Register(register), value)));
            let assumed = assumed.collect_vec();
            let trial = self.trial(&draft.instructions, &assumed);
            let reads_only_these =
                trial.inputs.iter().all(|input| self.is_flag(input.0) || assumed.iter().any(|one| one.0 == input.0));
            (self.is_sound(&trial) && reads_only_these).then(|| trial.is_taken())
        };
        is_taken(value).is_some_and(|equal| bits.all(|bit| is_taken(value ^ 1 << bit) == Some(!equal)))
    }

    /// A few bits that stand for all those of a location.
    fn telling_bits(&self, location: Location) -> impl Iterator<Item = u32> + use<> {
        let width = location.width(self.cpu);
        [0, width / 2, width - 1].into_iter().dedup()
    }

    fn compare(&mut self, location: Location) -> Option<()> {
        let (comparer, value) = (self.tools.comparer.clone()?, self.value(location)?);
        let others = self.temporaries().filter(|&other| Location::Register(other) != location).take(3).map(Some);
        let mut homes = others.filter(|_| comparer.expected.is_some()).chain([comparer.expected]);
        let question = |expected| Question { checked: location, value, expected };
        let home = homes.find(|&home| self.tells_apart(&comparer, question(home), self.telling_bits(location)))?;
        drop(homes);
        self.kept.push(location);
        // It is made afresh even if the register should hold it, since that may be the very result in question.
        home.into_iter().try_for_each(|register| self.constant(register, value))?;
        (self.value(location) == Some(value)).then_some(())?;
        let draft = self.comparison(&comparer, question(home))?;
        let (branch, before) = draft.instructions.split_last()?;
        before.iter().try_for_each(|instruction| self.run_straight(instruction).map(drop))?;
        self.fork(comparer.steps.last()?.0, branch, 0).map(drop)
    }

    /// The sequences that might compare two things, the most harmless first.
    fn comparer_shapes(&self) -> Vec<Vec<&'a Variant>> {
        let forks = self.variants.iter().copied().filter(|variant| is_fork(variant)).collect_vec();
        let compares = |variant: &&Variant| {
            let subtracts =
                [Binary::Subtract, Binary::Xor, Binary::Add].iter().any(|&operation| variant.computes(operation));
            variant.is_straight() && (subtracts || variant.has(|kind| matches!(kind, ExpressionKind::Compare(..))))
        };
        let is_operand = |spot: &Spot| matches!(spot, Spot::Operand(_));
        let harm = |variant: &&Variant| {
            (variant.uses_memory(), variant.writes.iter().any(is_operand), variant.reads.len() < 2)
        };
        let firsts = self.variants.iter().copied().filter(compares).sorted_by_key(harm);
        let feeds = |first: &Variant, fork: &Variant| {
            first.writes.iter().any(|spot| {
                if is_operand(spot) { fork.reads.iter().any(is_operand) } else { fork.reads.contains(spot) }
            })
        };
        let pairs = firsts.flat_map(|first| {
            forks.iter().filter(move |fork| feeds(first, fork)).take(24).map(move |&fork| vec![first, fork])
        });
        forks.iter().map(|&fork| vec![fork]).chain(pairs.take(MOST_PAIRS)).collect()
    }

    fn find_comparer(&self) -> Option<Comparer<'a>> {
        let width = |location: &Location| location.width(self.cpu);
        let file_of = |location: &Location| match *location {
            Location::Register(register) => {
                self.cpu.files.iter().find(|(_, file)| file.number_of(register).is_some()).map(|file| file.0)
            }
            Location::Memory(_) => None,
        };
        let settable = self.representatives().into_iter().filter(|&location| self.rank(location).is_some());
        let subjects = settable.filter(|location| width(location) == self.cpu.word);
        let subjects = subjects.unique_by(|location| file_of(location).ok_or(*location)).take(6).collect_vec();
        let questions = subjects.into_iter().flat_map(|checked| {
            let homes = self.temporaries().filter(move |&home| Location::Register(home) != checked);
            homes.take(2).map(Some).chain([None]).map(move |home| (checked, home))
        });
        let (questions, shapes) = (questions.collect_vec(), self.comparer_shapes());
        let samples = [MIXED_BITS, !MIXED_BITS, 0, !0].map(|sample| sample & mask(self.cpu.word));
        let works = |comparer: &Comparer, checked| {
            let question = |value| Question { checked, value, expected: comparer.expected };
            samples.iter().all(|&value| self.tells_apart(comparer, question(value), 0..self.cpu.word))
        };
        shapes.iter().cartesian_product(&questions).find_map(|(shape, &(checked, expected))| {
            let sides = |variant: &&'a Variant| {
                let each = variant.register_operands().map(|_| [Side::Expected, Side::Checked, Side::Zero]);
                each.multi_cartesian_product().take(81).map(|sides| (*variant, sides)).collect_vec()
            };
            let mut all = shape.iter().map(sides).multi_cartesian_product().map(|steps| Comparer { steps, expected });
            all.find(|comparer| works(comparer, checked))
        })
    }

    /// What a draft does when each telling bit of a location is wrong.
    fn perturbed(&self, draft: &Draft, location: Location) -> Option<Vec<Trial>> {
        let value = self.value(location)?;
        let trial =
            |bit: u32| self.trial(&draft.instructions, &[&[(location, value ^ 1 << bit)], &draft.inputs[..]].concat());
        Some(self.telling_bits(location).map(trial).collect())
    }

    fn observe_by(&mut self, variant: &Variant, instruction: Instruction, location: Location, rank: u8) -> Option<()> {
        let (mut draft, value) = (Draft::of(instruction), self.value(location)?);
        if variant.uses_memory() {
            self.aim_accesses(&mut draft, location, false, u8::MAX)?;
        }
        let (usual, others) = (self.try_draft(&draft), self.perturbed(&draft, location)?);
        if variant.controls() {
            let turns = others.iter().all(|other| !other.is_spoilt && other.is_taken() != usual.is_taken());
            return (turns && self.is_flag(location)).then(|| self.fork(variant, &draft.instructions[0], 0))?.map(drop);
        }
        let is_nearer = |found: Location| self.tools.observers.get(&found.class()).is_some_and(|way| way.rank < rank);
        let differs = |found: Location, other: &Trial| other.written(found) != usual.written(found);
        let results =
            usual.writes.iter().map(|write| write.0).filter(|&found| is_nearer(found) && !self.is_flag(found));
        let results = results.filter(|&found| others.iter().any(|other| differs(found, other))).collect_vec();
        others.iter().all(|other| results.iter().any(|&found| differs(found, other))).then_some(())?;
        self.set_inputs(&draft).filter(|()| self.value(location) == Some(value))?;
        let trial = self.run_straight(&draft.instructions[0])?;
        trial.inputs.iter().any(|input| input.0 == location).then_some(())?;
        let results = results.into_iter().flat_map(|found| self.chunks(found)).collect_vec();
        self.kept.extend(&results);
        results.into_iter().try_for_each(|found| self.observe(found))
    }

    fn observe_with(&mut self, variant: &Variant, location: Location, rank: u8) -> Option<()> {
        self.instances(variant, &variant.reads, location).into_iter().find_map(|instruction| {
            self.attempt(|writer| {
                writer.kept.push(location);
                writer.observe_by(variant, instruction, location, rank)
            })
        })
    }

    fn observe(&mut self, location: Location) -> Option<()> {
        let Way { rank, mut variants } = self.tools.observers.get(&location.class())?.clone();
        if rank == 0 {
            return self.attempt(|writer| writer.compare(location));
        }
        // A branch that is taken needs no jump over its guard.
        let is_taken =
            |variant: &Variant| self.instance(variant, None).is_some_and(|one| self.trial(&[one], &[]).is_taken());
        variants.sort_by_cached_key(|variant| !(variant.controls() && is_taken(variant)));
        variants.iter().find_map(|variant| self.observe_with(variant, location, rank))
    }

    fn find_observer(&mut self, location: Location, rank: u8) -> Option<Way<'a>> {
        let is_flag = self.is_flag(location);
        let fits = |variant: &&Variant| {
            (variant.is_straight() || is_flag && is_fork(variant))
                && !self.matches(variant, &variant.reads, location).is_empty()
        };
        let candidates = self.variants.iter().copied().filter(fits).sorted_by_key(|variant| !variant.controls());
        let candidates = candidates.take(MOST_CANDIDATES).collect_vec();
        let works = |variant: &&Variant| {
            self.rehearse(|writer| {
                // Zeros would hide too much, and a memory is unknown until it is written.
                let sample = writer.random.u128(..) & mask(location.width(writer.cpu));
                writer.model.put(writer.cpu, location, Some(sample));
                writer.observe_with(variant, location, rank)
            })
            .is_some()
        };
        let variants = candidates.into_iter().filter(works).take(if is_flag { 6 } else { 3 }).collect_vec();
        (!variants.is_empty()).then_some(Way { rank, variants })
    }

    /// Learns how to check everything that can be. `None` if the CPU cannot compare.
    pub fn find_observers(&mut self) -> Option<()> {
        for location in self.cpu.memories.keys().flat_map(|memory| self.window(memory)).collect_vec() {
            self.model.put(self.cpu, location, Some(0));
        }
        self.tools.comparer = Some(self.find_comparer()?);
        let locations = self.representatives();
        for &location in &locations {
            if !self.is_flag(location) && self.rehearse(|writer| writer.compare(location)).is_some() {
                self.tools.observers.insert(location.class(), Way::default());
            }
        }
        for (rank, &location) in (1..=HIGHEST_RANK).cartesian_product(&locations) {
            if !self.tools.observers.contains_key(&location.class())
                && let Some(way) = self.find_observer(location, rank)
            {
                self.tools.observers.insert(location.class(), way);
            }
        }
        Some(())
    }

    /// Checks as many of these as it can. What a check is likely to overwrite goes first.
    pub fn check(&mut self, locations: &[Location]) {
        let mut pending = locations.iter().flat_map(|&location| self.chunks(location)).unique().collect_vec();
        shuffle(&mut self.random, &mut pending);
        pending.sort_by_key(|location| {
            let way = self.tools.observers.get(&location.class());
            let by_branch = way.is_some_and(|way| way.variants.first().is_some_and(|variant| variant.controls()));
            let is_memory = matches!(location.class(), Class::Memory(_));
            (!by_branch, !self.is_flag(*location), is_memory, std::cmp::Reverse(way.map(|way| way.rank)))
        });
        let values = pending.iter().map(|&location| self.value(location)).collect_vec();
        for (index, (&location, value)) in pending.iter().zip(values).enumerate() {
            self.kept = pending[index..].to_vec();
            if self.value(location) == value {
                self.observe(location);
            }
        }
        self.kept.clear();
    }
}
