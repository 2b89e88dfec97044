//! One test: inputs are set, an instruction runs after those that it depends on, and the results are checked.
//!
//! Several drafts are drawn for each test, and the one that shows the most that is new is written.

use cranelift_entity::EntityRef;
use isacc_bits::{Width, mask, sign_bit};
use isacc_cpu::{Instruction, RegisterId};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::aim::Draft;
use super::jumper::is_direct;
use super::model::{Access, Cells, Class, Location, Trial};
use super::values::{self, pick, shuffle};
use super::writer::Writer;
use crate::facts::{Spot, Variant, is_counter};

const DRAWS: usize = 24;
const RIVALS: usize = 8;
/// An instruction with a list of registers makes an access for each.
const MOST_AIMS: usize = 6;

/// Something that a test shows of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Feature {
    Direction { is_taken: bool, is_backward: bool },
    FlagsRead(u64),
    Read(usize, Kind),
    Written(usize, Kind),
    Number(usize, Kind),
    Offset(usize, u64),
    Equal,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Small(u8),
    Positive,
    Greatest,
    Least,
    Negative,
    MinusOne,
}

impl Kind {
    fn of(value: u128, width: Width) -> Kind {
        match value & mask(width) {
            value @ 0..4 => Kind::Small(value as u8),
            value if value == mask(width) => Kind::MinusOne,
            value if value == sign_bit(width) => Kind::Least,
            value if value == sign_bit(width) - 1 => Kind::Greatest,
            value if value > sign_bit(width) => Kind::Negative,
            _ => Kind::Positive,
        }
    }
}

/// What a test is asked to be.
#[derive(Clone, Copy)]
pub struct Request<'a, 'b> {
    pub subject: &'a Variant,
    /// Instructions that have been tested, and so may come before it.
    pub proven: &'b [&'a Variant],
    /// It takes an operand straight from the instructions before it.
    pub is_dependent: bool,
    /// The most units that a forward branch may jump over.
    pub gap: u64,
}

impl<'a> Writer<'a> {
    /// An instance with random operands. One that is read is `fed`, and one that is written the counter, if asked.
    fn random_instance(&mut self, variant: &Variant, fed: Option<RegisterId>, jumps: bool) -> Option<Instruction> {
        let (cpu, here, rule) = (self.cpu, self.here(), &variant.rule);
        let mut arguments = Vec::new();
        for operand in rule.operands.keys() {
            let Some(file) = variant.file(operand).map(|file| &cpu.files[file]) else {
                arguments.push(values::number(&mut self.random, cpu, rule, operand, here, &[])?);
                continue;
            };
            let is_destination = jumps && variant.writes.contains(&Spot::Operand(operand));
            let members = file.members.iter().filter(|member| is_counter(cpu, member.register) == is_destination);
            let numbers = members.map(|member| i128::from(member.number)).collect_vec();
            let repeated = pick(&mut self.random, &arguments).filter(|number| numbers.contains(number)).copied();
            arguments
                .push(repeated.filter(|_| self.random.u8(..5) == 0).or(pick(&mut self.random, &numbers).copied())?);
        }
        if let Some(register) = fed {
            let operands = self.matches(variant, &variant.reads, Location::Register(register));
            if let Some(&Some(operand)) = pick(&mut self.random, &operands) {
                arguments[operand.index()] = cpu.files[variant.file(operand)?].number_of(register)?.into();
            }
        }
        Some(Instruction { rule: rule.clone(), arguments: arguments.into() })
            .filter(|one| cpu.encode(one, here).is_ok())
    }

    /// An instruction that writes something which `consumer` reads; if `hidden`, something that cannot be set.
    fn producer(&mut self, consumer: &Variant, proven: &[&'a Variant], hidden: bool) -> Option<&'a Variant> {
        let wanted = consumer.reads.iter().filter(|spot| !hidden || self.is_hidden(spot)).collect_vec();
        let wanted = **pick(&mut self.random, &wanted)?;
        let feeds = |written: &Spot| match (*written, wanted) {
            (Spot::Operand(_), Spot::Operand(_)) => true,
            (Spot::Memory(written, _), Spot::Memory(read, _)) => written == read,
            _ => *written == wanted,
        };
        (0..64).find_map(|_| pick(&mut self.random, proven).copied().filter(|one| one.writes.iter().any(feeds)))
    }

    fn random_row(&mut self, request: Request<'a, '_>, jumps: bool) -> Option<Vec<Instruction>> {
        let mut row = vec![request.subject];
        for _ in 0..if request.is_dependent { self.random.u8(1..=2) } else { 1 } {
            let consumer = row[self.random.u32(..row.len() as u32) as usize];
            let producer = self.producer(consumer, request.proven, !request.is_dependent);
            row.splice(0..0, producer.filter(|_| self.random.u8(..8) != 0));
        }
        let (mut instructions, mut results) = (Vec::new(), Vec::new());
        for (index, variant) in row.iter().enumerate() {
            let fed = pick(&mut self.random, &results).copied().filter(|_| request.is_dependent);
            let instruction = self.random_instance(variant, fed, jumps && index + 1 == row.len())?;
            results.extend(variant.writes.iter().filter_map(|&spot| {
                let Spot::Operand(operand) = spot else { return None };
                let file = &self.cpu.files[variant.file(operand)?];
                Some(file.numbered(instruction.arguments[operand.index()] as u32)?.register)
            }));
            instructions.push(instruction);
        }
        Some(instructions)
    }

    /// Places for an access: that of the one before, the window, its start, and the code.
    fn random_places(&mut self, Access { cells, .. }: Access, previous: Option<Access>) -> Vec<Cells> {
        let (window, settled, body) = (self.layout.windows[cells.memory].clone(), self.settled, self.layout.body.start);
        let step = if self.aligned.contains(&cells.memory) { cells.count } else { 1 };
        let ranges = [
            previous
                .filter(|_| self.random.bool())
                .map_or(0..0, |access| access.cells.address..access.cells.address + 1),
            window.start..(window.end + 1).saturating_sub(cells.count),
            window.start..window.end.min(window.start + 4 * cells.count),
            settled.saturating_sub(64).max(body)..settled.saturating_sub(cells.count),
        ];
        let ranges = ranges.into_iter().filter(|range| !range.is_empty());
        ranges.map(|range| Cells { address: self.random.u64(range) / step * step, ..cells }).collect()
    }

    /// Brings every access of a draft to where it is allowed. `fill` may add inputs as new places are read.
    fn confine(&mut self, draft: &mut Draft, fill: impl Fn(&mut Self, &mut Draft)) -> Option<()> {
        for _ in 0..MOST_AIMS {
            fill(self, draft);
            let accesses = self.try_draft(draft).accesses;
            let Some(index) = accesses.iter().position(|&access| !self.allows(access)) else { return Some(()) };
            let (access, previous) = (accesses[index], index.checked_sub(1).map(|before| accesses[before]));
            let places = self.random_places(access, previous).into_iter();
            places
                .filter(|&cells| self.allows(Access { cells, ..access }))
                .find_map(|cells| self.aim_access(draft, index, cells))?;
        }
        None
    }

    fn random_draft(&mut self, request: Request<'a, '_>, landing: Option<u64>) -> Option<(Draft, Trial)> {
        let subject = request.subject;
        let instructions = self.random_row(request, landing.is_some() && !subject.controls())?;
        let mut draft = Draft { instructions, inputs: Vec::new(), spares_inputs: false };
        self.confine(&mut draft, |writer, draft| {
            let numbers = draft.instructions.iter().flat_map(|one| {
                one.rule.encoding.fields.iter().map(|field| one.arguments[field.operand.index()] as u128)
            });
            let mut others = numbers.chain(draft.inputs.iter().map(|input| input.1)).collect_vec();
            writer.add_inputs(draft, |writer, location| {
                let (width, random) = (writer.rank(location).map(|_| location.width(writer.cpu))?, &mut writer.random);
                let wants_float = subject.has_floats && width >= 32 && random.u8(..4) != 0;
                others.push(if wants_float {
                    values::float(random, width)
                } else {
                    values::integer(random, width, &others)
                });
                others.last().copied()
            });
        })?;
        if let Some(landing) = landing.filter(|_| !is_direct(subject) && self.try_draft(&draft).outcome.jump.is_some())
        {
            self.aim_jump(&mut draft, landing)?;
        }
        let trial = self.try_draft(&draft);
        (self.is_sound(&trial) && !trial.outcome.halt).then_some((draft, trial))
    }

    fn features(&self, draft: &Draft, trial: &Trial, is_backward: bool) -> Vec<Feature> {
        let kind = |&(location, value): &(Location, u128)| Kind::of(value, location.width(self.cpu));
        let (flags, wide): (Vec<_>, Vec<_>) = trial.last_reads.iter().copied().partition(|read| self.is_flag(read.0));
        let flags = flags.iter().fold(0, |all: u64, flag| all << 1 | flag.1 as u64);
        let mut features =
            vec![Feature::Direction { is_taken: trial.is_taken(), is_backward }, Feature::FlagsRead(flags)];
        features.extend(wide.iter().enumerate().map(|(index, read)| Feature::Read(index, kind(read))));
        features.extend((wide.len() > 1 && wide[0].1 == wide[1].1).then_some(Feature::Equal));
        let writes = trial.writes[trial.last_writes..].iter();
        features.extend(writes.enumerate().map(|(index, write)| Feature::Written(index, kind(write))));
        features.extend(
            trial.accesses.iter().enumerate().map(|(index, access)| Feature::Offset(index, access.cells.address % 4)),
        );
        if let Some(last) = draft.instructions.last() {
            let number = |field: &isacc_cpu::Field| {
                Kind::of(last.arguments[field.operand.index()] as u128, field.size.width.max(1))
            };
            let fields = last.rule.encoding.fields.iter();
            features.extend(fields.enumerate().map(|(index, field)| Feature::Number(index, number(field))));
        }
        features
    }

    /// Some of what a test should leave alone: flags, and the registers that it only reads.
    fn bystanders(&mut self, draft: &Draft, written: &[Location]) -> Vec<Location> {
        let is_register = |location: &Location| matches!(location, Location::Register(_));
        let has_result = written.iter().any(|location| is_register(location) && !self.is_flag(*location));
        let flags = self.cpu.registers.keys().map(Location::Register).filter(|&flag| self.is_flag(flag)).collect_vec();
        let sources = draft.inputs.iter().map(|input| input.0).filter(is_register).collect_vec();
        let (with_flags, with_sources) =
            (self.random.u8(..3) == 0, self.random.u8(..if has_result { 6 } else { 2 }) == 0);
        flags.into_iter().filter(|_| with_flags).chain(sources.into_iter().filter(|_| with_sources)).collect()
    }

    fn write_draft(&mut self, request: Request, mut draft: Draft, landing: Option<u64>) -> Option<()> {
        shuffle(&mut self.random, &mut draft.inputs);
        self.set_inputs(&draft)?;
        let mut placed = Draft { inputs: Vec::new(), ..draft.clone() };
        // Addresses that are relative to the instructions have moved with them.
        self.confine(&mut placed, |_, _| {})?;
        let (last, before) = placed.instructions.split_last()?;
        let mut written = Vec::new();
        for instruction in before {
            written.extend(self.run_straight(instruction)?.writes);
        }
        let subject = request.subject;
        let mut gaps = std::iter::successors(Some(request.gap), |&gap| (gap > 0).then(|| gap * 2 / 3));
        let step = self.jumper.length;
        let trial = match landing {
            Some(landing) => self.fork_back(subject, last, landing),
            None if subject.controls() => {
                gaps.find_map(|gap| self.attempt(|writer| writer.fork(subject, last, gap / step * step)))
            }
            None => self.run_straight(last),
        };
        written.extend(trial?.writes);
        if let Some(taker) = self.prefix_taker() {
            written.extend(self.run_straight(&taker)?.writes);
        }
        let written = written.into_iter().map(|write| write.0).collect_vec();
        let bystanders = self.bystanders(&draft, &written);
        self.check(&[written, bystanders].concat());
        (!self.is_full).then_some(())
    }

    /// Writes one test, and adds what it shows to `seen`.
    pub fn case(&mut self, request: Request<'a, '_>, seen: &mut FxHashSet<Feature>) -> Option<()> {
        let subject = request.subject;
        let names_counter = subject.writes.iter().any(|&spot| {
            let file = if let Spot::Operand(operand) = spot { subject.file(operand) } else { None };
            let mut members = file.into_iter().flat_map(|file| &self.cpu.files[file].members);
            members.any(|member| is_counter(self.cpu, member.register))
        });
        let is_backward = match subject.target {
            Some(_) => !is_direct(subject) || request.gap == 0 && self.random.bool(),
            None => names_counter && self.random.u8(..12) == 0,
        };
        let pops_hidden_stack = subject.reads.iter().any(
            |&spot| matches!(spot, Spot::Memory(memory, _) if !self.tools.setters.contains_key(&Class::Memory(memory))),
        );
        self.settled = self.here();
        self.attempt(|writer| {
            let landing = if is_backward { Some(writer.landing(pops_hidden_stack)?) } else { None };
            let drafts = (0..DRAWS).filter_map(|_| writer.random_draft(request, landing)).take(RIVALS).collect_vec();
            let novelty = |feature: &Feature| match feature {
                Feature::Direction { is_taken: true, .. } if request.gap > 0 => 100,
                _ if seen.contains(feature) => 0,
                Feature::Direction { .. } | Feature::FlagsRead(_) | Feature::Number(..) => 3,
                _ => 1,
            };
            let rivals = drafts.into_iter().map(|(draft, trial)| (writer.features(&draft, &trial, is_backward), draft));
            let (features, draft) = rivals.max_by_key(|rival| rival.0.iter().map(novelty).sum::<u32>())?;
            writer.write_draft(request, draft, landing)?;
            seen.extend(features);
            Some(())
        })
    }
}
