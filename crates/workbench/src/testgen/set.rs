//! Giving a value to any register or cell: as a constant, or by a move from something easier to set.

use isacc_bits::mask;
use isacc_cpu::{Instruction, MemoryId, OperandId};
use isacc_emu::Port;
use itertools::Itertools;

use super::aim::{Draft, Goal};
use super::model::{Access, Cells, Class, Location, Trial};
use super::tools::Way;
use super::values::MIXED_BITS;
use super::writer::Writer;
use crate::facts::{Spot, Variant};

/// The most moves between a register that is set or compared directly and any other place.
pub const HIGHEST_RANK: u8 = 3;
/// The instructions that are tried for each place, the simplest first.
pub const MOST_CANDIDATES: usize = 96;

impl<'a> Writer<'a> {
    /// The ways in which some spots of an instruction can be a location: by an operand, or with none.
    pub fn matches(&self, variant: &Variant, spots: &[Spot], location: Location) -> Vec<Option<OperandId>> {
        let matching = |&spot: &Spot| match (spot, location) {
            (Spot::Operand(operand), Location::Register(register)) => {
                self.cpu.files[variant.file(operand)?].number_of(register).map(|_| Some(operand))
            }
            (Spot::Register(own), Location::Register(register)) => (own == register).then_some(None),
            (Spot::Memory(memory, width), Location::Memory(cells)) => {
                (memory == cells.memory && width == location.width(self.cpu)).then_some(None)
            }
            _ => None,
        };
        spots.iter().filter_map(matching).unique().collect()
    }

    /// Instances of an instruction in which one of some spots can be a location.
    pub fn instances(&self, variant: &Variant, spots: &[Spot], location: Location) -> Vec<Instruction> {
        let register = if let Location::Register(register) = location { Some(register) } else { None };
        let operands = self.matches(variant, spots, location).into_iter();
        operands.filter_map(|operand| self.instance(variant, operand.zip(register))).collect()
    }

    pub fn rank(&self, location: Location) -> Option<u8> {
        let is_in_window = |cells| self.allows(Access { cells, is_store: true });
        let is_reached = if let Location::Memory(cells) = location { is_in_window(cells) } else { true };
        self.tools.setters.get(&location.class()).filter(|_| is_reached).map(|way| way.rank)
    }

    /// Whether a spot is a register that cannot be set, and so gets its value from an instruction before the test.
    pub fn is_hidden(&self, spot: &Spot) -> bool {
        matches!(*spot, Spot::Register(register) if self.rank(Location::Register(register)).is_none())
    }

    /// Makes inputs, at the values they have, of what a draft reads and is easier to set than `rank`.
    pub fn add_easy_inputs(&mut self, draft: &mut Draft, rank: u8, except: Location) {
        self.add_inputs(draft, |writer, location| {
            let is_easy = location != except && writer.rank(location).is_some_and(|own| own < rank);
            is_easy.then(|| writer.value(location).unwrap_or(0))
        });
    }

    /// A free place in the window, for an access like this one.
    pub fn free_cells(&self, cells: Cells) -> Option<Cells> {
        let starts = self.layout.windows[cells.memory].clone().filter(|start| start.is_multiple_of(cells.count));
        starts.map(|address| Cells { address, ..cells }).find(|&free| !self.is_kept(Location::Memory(free)))
    }

    /// Aims the access of a draft that fits `location` at it, and any others at free places.
    pub fn aim_accesses(&mut self, draft: &mut Draft, location: Location, is_store: bool, rank: u8) -> Option<()> {
        self.add_easy_inputs(draft, rank, location);
        let accesses = self.try_draft(draft).accesses;
        let own = accesses.iter().rposition(|access| access.is_store == is_store);
        for (index, access) in accesses.iter().enumerate() {
            let cells = match location {
                Location::Memory(cells) if own == Some(index) => cells,
                _ => self.free_cells(access.cells)?,
            };
            self.aim_access(draft, index, cells)?;
            self.add_easy_inputs(draft, rank, location);
        }
        Some(())
    }

    /// Sets the inputs that a draft still reads. Setting one may disturb another, so the hardest go first.
    pub fn set_inputs(&mut self, draft: &Draft) -> Option<()> {
        let read = self.try_draft(draft).inputs;
        let inputs = draft.inputs.iter().filter(|input| read.iter().any(|read| read.0 == input.0));
        let inputs = inputs.copied().sorted_by_key(|input| std::cmp::Reverse(self.rank(input.0))).collect_vec();
        self.kept.extend(inputs.iter().map(|input| input.0));
        inputs.iter().chain(&inputs).try_for_each(|&(location, value)| self.set(location, value))?;
        inputs.iter().all(|&(location, value)| self.value(location) == Some(value)).then_some(())
    }

    fn move_by(&mut self, variant: &Variant, location: Location, value: u128, rank: u8) -> Option<()> {
        self.attempt(|writer| {
            writer.kept.push(location);
            let instruction = writer.instances(variant, &variant.writes, location).into_iter().next()?;
            let (mut draft, width) = (Draft::of(instruction), location.width(writer.cpu));
            writer.aim_accesses(&mut draft, location, true, rank)?;
            writer.aim(&mut draft, &Goal { probe: &|trial: &Trial| trial.written(location), width, wanted: value })?;
            writer.set_inputs(&draft)?;
            if let Location::Memory(cells) = location {
                // An address that is relative to the instruction has moved with it.
                draft.inputs.clear();
                let index = writer.try_draft(&draft).accesses.iter().rposition(|access| access.is_store)?;
                writer.aim_access(&mut draft, index, cells)?;
            }
            let trial = writer.run_straight(&draft.instructions[0])?;
            (trial.written(location) == Some(value) && writer.prefix_taker().is_none()).then_some(())
        })
    }

    pub fn set(&mut self, location: Location, value: u128) -> Option<()> {
        let Way { rank, variants } = self.tools.setters.get(&location.class())?.clone();
        for chunk in self.chunks(location) {
            let wanted = match (location, chunk) {
                (Location::Memory(cells), Location::Memory(whole)) => {
                    let unit = |address| {
                        cells.unit(self.cpu, value, cells.memory, address).or(self.model.unit(cells.memory, address))
                    };
                    self.cpu.join_units(
                        cells.memory,
                        &whole.addresses().map(|address| unit(address).unwrap_or(0)).collect_vec(),
                    )
                }
                _ => value,
            };
            match chunk {
                _ if self.value(chunk) == Some(wanted) => {}
                Location::Register(register) if rank == 0 => self.constant(register, wanted)?,
                _ => variants.iter().find_map(|variant| self.move_by(variant, chunk, wanted, rank))?,
            }
        }
        Some(())
    }

    /// The instructions that can give a location any value.
    fn movers(&mut self, location: Location, rank: u8, bits: u128) -> Vec<&'a Variant> {
        let samples = [MIXED_BITS, !MIXED_BITS].map(|sample| sample & bits);
        let fits =
            |variant: &&Variant| variant.is_straight() && !self.matches(variant, &variant.writes, location).is_empty();
        let candidates = self.variants.iter().copied().filter(fits).take(MOST_CANDIDATES).collect_vec();
        let works = |variant: &&Variant| {
            samples
                .iter()
                .all(|&sample| self.rehearse(|writer| writer.move_by(variant, location, sample, rank)).is_some())
        };
        let wanted = if matches!(location, Location::Memory(_)) { 4 } else { 1 };
        candidates.into_iter().filter(works).take(wanted).collect()
    }

    /// The numbers of units to try a memory's stores with.
    fn store_sizes(&self, memory: MemoryId) -> impl Iterator<Item = u64> + use<> {
        let word = u64::from(self.cpu.word.div_ceil(self.cpu.memories[memory].unit));
        (1..=word).rev().filter(move |count| word.is_multiple_of(*count))
    }

    fn find_setter(&mut self, location: Location, rank: u8) -> Option<Way<'a>> {
        let sizes = match location {
            Location::Memory(cells) => {
                self.store_sizes(cells.memory).map(|count| Location::Memory(Cells { count, ..cells })).collect()
            }
            Location::Register(_) => vec![location],
        };
        sizes.into_iter().find_map(|location| {
            let variants =
                Some(self.movers(location, rank, mask(location.width(self.cpu)))).filter(|found| !found.is_empty())?;
            if let Location::Memory(cells) = location {
                self.tools.chunks.insert(cells.memory, cells.count);
            }
            Some(Way { rank, variants })
        })
    }

    /// Learns how to set everything that can be, but flags; those get their values from the instructions before a test.
    pub fn find_setters(&mut self) {
        let locations = self.representatives().into_iter().filter(|&location| !self.is_flag(location)).collect_vec();
        for &location in &locations {
            if let Location::Register(register) = location
                && let Some(steps) = self.constant_steps(register)
            {
                self.tools.steps.insert(register, steps);
                self.tools.setters.insert(Class::Register(register), Way::default());
            }
        }
        for (rank, &location) in (1..=HIGHEST_RANK).cartesian_product(&locations) {
            if !self.tools.setters.contains_key(&location.class())
                && let Some(way) = self.find_setter(location, rank)
            {
                self.tools.setters.insert(location.class(), way);
            }
        }
    }

    /// Stores bytes to a device, one after another.
    pub fn send(&mut self, Port { memory, address, .. }: Port, bytes: &[u8]) -> Option<()> {
        let sent = self.store_sizes(memory).find_map(|count| {
            let cells = Cells { memory, address, count };
            self.port = Some(cells);
            let (location, rank) = (Location::Memory(cells), HIGHEST_RANK + 1);
            let movers = self.movers(location, rank, 0x7F);
            let store = |writer: &mut Self, byte: u8| {
                movers.iter().find_map(|mover| writer.move_by(mover, location, byte.into(), rank))
            };
            self.attempt(|writer| bytes.iter().try_for_each(|&byte| store(writer, byte)))
        });
        self.port = None;
        sent
    }
}
