//! The order of a program: the report of a failure, a known state, each instruction alone, each after others, and the end.

use isacc_bits::mask;
use isacc_cpu::RuleId;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::case::Request;
use super::jumper::is_direct;
use super::model::{Class, Location, Model};
use super::writer::Writer;
use super::{TestOptions, is_among, values};
use crate::facts::{self, Variant};

/// How often a test is drawn again before its instruction is given up.
const TRIES: usize = 6;
/// The furthest that a branch is sent, in code units.
const LONGEST_GAP: u64 = 4096;

/// The tests of one instruction.
pub struct Group<'a> {
    pub rule: RuleId,
    pub name: String,
    pub variants: Vec<&'a Variant>,
}

/// What writing a program gave.
#[derive(Default)]
pub struct Record {
    pub labels: Vec<(u64, String)>,
    pub tested: FxHashSet<RuleId>,
    pub cases: usize,
    pub prints: bool,
    pub passed: u64,
}

impl<'a> Writer<'a> {
    fn say(&mut self, text: &str) -> Option<()> {
        self.send(self.layout.output?, text.as_bytes())
    }

    fn report(&mut self, text: &str, status: u8) {
        self.say(text);
        self.layout.exit.and_then(|port| self.send(port, &[status]));
    }

    /// Writes the report of a failure, which runs in a state that is not known, and a jump over it.
    fn begin(&mut self, record: &mut Record) -> Option<()> {
        self.pad(self.layout.body.start - self.layout.reset)?;
        let mut unknown = Model::at_reset(self.cpu);
        let settable = self.representatives().into_iter().filter(|&one| self.rank(one).is_some()).collect_vec();
        settable.iter().for_each(|&location| unknown.put(self.cpu, location, None));
        self.model = unknown.clone();
        self.report("FAIL\n", 1);
        record.prints = self.layout.output.is_some() && self.here() > self.layout.body.start;
        if self.here() > self.layout.body.start {
            self.spin()?;
            self.failure = Some(self.layout.body.start);
            record.labels.push((self.layout.body.start, "failed".into()));
        }
        self.place_jump(self.layout.reset, self.here())?;
        self.model = unknown;
        record.labels.extend([(self.layout.reset, "_start".into()), (self.here(), "prepare".into())]);
        for location in settable.into_iter().sorted_by_key(|&location| self.rank(location)).collect_vec() {
            let places =
                if let Class::Memory(memory) = location.class() { self.window(memory) } else { vec![location] };
            for place in places {
                let value = self.random.u128(..) & mask(place.width(self.cpu));
                if self.attempt(|writer| writer.set(place, value)).is_none()
                    && let Location::Register(register) = place
                {
                    // It can be set only a part at a time, so there is nothing for it but to trust the reset.
                    self.model.put(self.cpu, place, Some(self.cpu.registers[register].reset));
                }
            }
        }
        Some(())
    }

    fn finish(&mut self, record: &mut Record) -> Option<()> {
        record.labels.push((self.here(), "passed".into()));
        self.report("\nPASS\n", 0);
        record.passed = self.here();
        let halts = self
            .variants
            .iter()
            .filter(|variant| variant.halts)
            .filter_map(|&variant| Some((variant, self.instance(variant, None)?)));
        for (variant, halt) in halts.collect_vec() {
            if self.attempt(|writer| writer.run(&halt).filter(|trial| trial.outcome.halt)).is_some() {
                record.tested.insert(variant.origin);
                break;
            }
        }
        self.spin()
    }

    fn test_group(
        &mut self,
        group: &Group<'a>,
        request: Request<'a, '_>,
        count: usize,
        record: &mut Record,
    ) -> Vec<&'a Variant> {
        let (mut variants, mut seen, mut passed) = (group.variants.clone(), FxHashSet::default(), Vec::new());
        values::shuffle(&mut self.random, &mut variants);
        let (mut index, total) = (0, count.max(variants.len() * count / 16));
        while index < total && !variants.is_empty() {
            let subject = variants[index % variants.len()];
            let gap = if index < variants.len() && !request.is_dependent && count > 2 { request.gap } else { 0 };
            self.relay();
            let start = self.here();
            let request = Request { subject, gap: if is_direct(subject) { gap } else { 0 }, ..request };
            if (0..TRIES).any(|_| !self.is_full && self.case(request, &mut seen).is_some()) {
                record.cases += 1;
                record.labels.push((start, format!("{}.{}", group.name, record.cases)));
                passed.push(subject);
            } else if !passed.iter().any(|&known| std::ptr::eq(known, subject)) {
                variants.retain(|&other| !std::ptr::eq(other, subject));
                continue;
            }
            index += 1;
        }
        passed
    }

    fn test_all(&mut self, groups: &[Group<'a>], cases: usize, record: &mut Record) {
        let branches = groups.iter().flat_map(|group| &group.variants).filter(|variant| is_direct(variant)).count();
        let gap = ((self.end - self.here()) / 8 / branches.max(1) as u64).min(LONGEST_GAP).min(self.jumper.reach / 2);
        let mut proven = Vec::new();
        for (is_dependent, count, title) in [(false, cases, "alone: "), (true, cases / 2, "\nafter others: ")] {
            let mut announced = None;
            for group in groups.iter().filter(|_| count > 0) {
                let Some(&subject) = group.variants.first() else { continue };
                let (labels, failure) = (record.labels.len(), self.failure);
                let passed = self.attempt(|writer| {
                    if record.prints && announced != Some(&group.name) {
                        writer.say(&format!("{}{} ", if announced.is_none() { title } else { "" }, group.name))?;
                    }
                    let request = Request { subject, proven: &proven, is_dependent, gap };
                    Some(writer.test_group(group, request, count, record)).filter(|passed| !passed.is_empty())
                });
                if let Some(passed) = passed {
                    announced = Some(&group.name);
                    record.tested.insert(group.rule);
                    let straight = passed.into_iter().filter(|variant| variant.is_straight() && !is_dependent);
                    proven.extend(straight.unique_by(|variant| std::ptr::from_ref(*variant)).take(4));
                } else {
                    record.labels.truncate(labels);
                    self.failure = failure;
                }
            }
        }
    }

    /// Writes the whole program afresh, and gives whether all of it fitted.
    fn write(&mut self, groups: &[Group<'a>], cases: usize, seed: u64, end: u64) -> Option<(Record, bool)> {
        let mut record = Record::default();
        (self.code, self.lines, self.random) = (Vec::new(), Vec::new(), fastrand::Rng::with_seed(seed));
        (self.end, self.is_full, self.failure, self.settled) = (end, false, None, 0);
        self.begin(&mut record)?;
        let start = self.here();
        let ending = self.rehearse(|writer| writer.finish(&mut Record::default()).map(|()| writer.here() - start))?;
        self.end = end.checked_sub(2 * ending).filter(|&end| end > start && !self.is_full)?;
        self.test_all(groups, cases, &mut record);
        let is_whole = !std::mem::take(&mut self.is_full);
        self.end = end;
        self.finish(&mut record).map(|()| (record, is_whole))
    }

    /// Writes the program with fewer cases until it fits. Gives how many that was, and whether all of it fitted.
    pub fn write_fitting(&mut self, groups: &[Group<'a>], options: &TestOptions) -> Option<(Record, usize, bool)> {
        let (mut cases, end) = (options.cases as usize, self.end);
        loop {
            match self.write(groups, cases, options.seed, end)? {
                (_, false) if cases > 1 => cases -= cases.div_ceil(5),
                (record, is_whole) => return Some((record, cases, is_whole)),
            }
        }
    }

    /// The instructions to test. Those that need flags come last, after the ones that set them.
    pub fn groups(&self, all: &'a [Variant], only: &[String]) -> Vec<Group<'a>> {
        let group = |rule| {
            let variants = all.iter().filter(|variant| variant.origin == rule).collect();
            Group { rule, name: facts::name(self.cpu, rule), variants }
        };
        let groups = self.cpu.instructions().map(group).filter(|group| only.is_empty() || is_among(&group.name, only));
        let mut groups = groups.collect_vec();
        let names = groups.iter().map(|group| group.name.clone()).collect_vec();
        groups.sort_by_cached_key(|group| {
            let needs_flags =
                group.variants.iter().all(|variant| variant.reads.iter().any(|spot| self.is_hidden(spot)));
            (needs_flags, names.iter().position(|name| *name == group.name))
        });
        groups
    }
}
