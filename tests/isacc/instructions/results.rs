//! An instruction's bytes must leave, on the host or in QEMU, the state that its effect gives.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use isacc_bits::mask;
use isacc_cpu::{Decoder, Instruction, RegisterId, Role};

use super::draw::{self, Instance};
use super::model::{CODE, DATA, DATA_SIZE, LONGEST, Model, Obstacle, START, Snapshot};
use super::{Trial, is_listed};
use crate::Finished;

/// Draws of a state for one instance.
const ATTEMPTS: usize = 12;
/// What the harness gives for `pc` when the machine refused a misaligned access.
const MISALIGNED: u64 = 1;

/// Where the harness finds a register.
struct Cell {
    register: RegisterId,
    index: usize,
    place: &'static str,
    low: u32,
}

struct Case<'a> {
    instance: &'a Instance,
    before: Snapshot,
    read: BTreeSet<RegisterId>,
    /// With undefined bits clear, and with them set.
    after: [Snapshot; 2],
}

impl Trial<'_> {
    /// Gives the number of instances that were run.
    pub fn compare_results(&mut self, instances: &[&Instance]) -> usize {
        let (cells, decoder, mut random) = (self.cells(), Decoder::new(self.cpu), Rng::with_seed(1));
        let (mut cases, mut unlucky) = (Vec::new(), BTreeMap::new());
        for &instance in instances {
            // What the emulator would run is what the decoder makes of the bytes.
            let units = Vec::from_iter(instance.bytes.iter().map(|&byte| byte.into()));
            let Some(decoded) = decoder.decode(&units, START) else {
                self.fail("decoding", instance, format!("is no instruction as {:02x?}", instance.bytes));
                continue;
            };
            if is_listed(&self.target.not_run, instance) || decoded.rule.effect.is_none() {
                continue;
            }
            let mut attempts = (0..ATTEMPTS).map(|_| self.case(instance, &decoded, self.snapshot(&cells, &mut random)));
            match attempts.find(|case| matches!(case, Ok(_) | Err(Obstacle::Foreign))) {
                Some(Ok(case)) => cases.push(case),

                Some(Err(_)) => {}
                None => drop(unlucky.insert(instance.id, instance)),
            }
        }
        let covered = BTreeSet::from_iter(cases.iter().map(|case| case.instance.id));
        for instance in unlucky.into_values().filter(|instance| !covered.contains(&instance.id)) {
            self.fail("never run", instance, "reaches no address that the harness has".into());
        }
        for (case, found) in cases.iter().zip(self.run(&cells, &cases)) {
            if found.pc != MISALIGNED
                && let Some(difference) = self.difference(case, &found)
            {
                let show = |register: &RegisterId| {
                    format!("{} = {:#x}", self.cpu.registers[*register].name, case.before.registers[register])
                };
                let inputs = Vec::from_iter(case.read.iter().map(show)).join(", ");
                self.fail("result", case.instance, format!("with {inputs}: {difference}"));
            }
        }
        cases.len()
    }

    fn cells(&self) -> Vec<Cell> {
        let named = |name: &str| self.cpu.register(name).unwrap_or_else(|| panic!("there is no register `{name}`"));
        let mut cells = Vec::new();
        for &(names, place) in &self.target.registers {
            let registers: Vec<_> = match self.cpu.files.values().find(|file| file.name == names) {
                Some(file) => file.members.iter().map(|member| (member.number as usize, member.register)).collect(),
                None => names.split(' ').map(named).enumerate().collect(),
            };
            cells.extend(registers.into_iter().map(|(index, register)| Cell { register, index, place, low: 0 }));
        }
        cells.extend(self.target.fields.iter().map(|&(name, low, place)| Cell {
            register: named(name),
            index: 0,
            place,
            low,
        }));
        cells.retain(|cell| self.cpu.registers[cell.register].role == Role::Plain);
        cells
    }

    fn snapshot(&self, cells: &[Cell], random: &mut Rng) -> Snapshot {
        // Equal operands, and both halves of a dividend being small, are too rare otherwise.
        let common = if random.bool() { draw::value(random, 64) } else { 0 };
        let registers = cells.iter().map(|cell| {
            let register = &self.cpu.registers[cell.register];
            let value = match self.target.controls.iter().find(|(name, ..)| *name == register.name) {
                Some((_, start, free)) => start ^ random.u64(..) & free,
                None if random.u8(..5) == 0 => common & mask(register.width) as u64,
                None => draw::value(random, register.width),
            };
            (cell.register, value)
        });
        let registers = registers.collect();
        Snapshot {
            pc: START,
            registers,
            data: (0..DATA_SIZE / 8).flat_map(|_| draw::value(random, 64).to_le_bytes()).collect(),
        }
    }

    fn case<'i>(&self, instance: &'i Instance, decoded: &Instruction, before: Snapshot) -> Result<Case<'i>, Obstacle> {
        let before = self.steered(decoded, before, 3)?;
        let mut models = [0, !0].map(|unknown| Model::new(self.cpu, &before, unknown));
        models.iter_mut().try_for_each(|model| model.run(decoded, self.target.illegal.len() as u64))?;
        Ok(Case { instance, read: models[0].read.clone(), after: models.map(|model| model.now), before })
    }

    /// Changes up to `changes` registers, or the memory, until every address that is reached is one that exists.
    fn steered(&self, instruction: &Instruction, state: Snapshot, changes: u32) -> Result<Snapshot, Obstacle> {
        let run = |state: &Snapshot| {
            let mut model = Model::new(self.cpu, state, 0);
            (model.run(instruction, self.target.illegal.len() as u64), model.read)
        };
        let (wanted, read) = match run(&state) {
            (Err(Obstacle::Stray(_, wanted)), read) if changes > 0 => (wanted, read),
            (outcome, _) => return outcome.map(|()| state),
        };
        let wide = read.into_iter().filter(|&register| self.cpu.registers[register].width == self.cpu.word);
        let pointing = wide.flat_map(|register| {
            let with = |value: u64| {
                let mut changed = state.clone();
                changed.registers.insert(register, value & mask(self.cpu.word) as u64);
                changed
            };
            let corrected = match run(&with(wanted)).0 {
                Err(Obstacle::Stray(reached, _)) => Some(with(wanted.wrapping_mul(2).wrapping_sub(reached))),
                _ => None,
            };
            corrected.into_iter().chain([with(wanted)])
        });
        let word = &wanted.to_le_bytes()[..self.cpu.word as usize / 8];
        let loaded =
            (wanted < DATA).then(|| Snapshot { data: word.repeat(DATA_SIZE as usize / word.len()), ..state.clone() });
        let mut changed = loaded.into_iter().chain(pointing);
        changed.find_map(|state| self.steered(instruction, state, changes - 1).ok()).ok_or(Obstacle::Unlucky)
    }

    fn build_harness(&self, cells: &[Cell]) {
        let cell = |Cell { register, index, place, low }: &Cell| {
            format!(" CELL({index}, {place}, {low}, {:#x}ull)", mask(self.cpu.registers[*register].width))
        };
        let numbers = [
            ("MISALIGNED", MISALIGNED),
            ("CODE", CODE),
            ("START", START),
            ("LONGEST", LONGEST),
            ("DATA", DATA),
            ("DATA_SIZE", DATA_SIZE),
        ];
        let texts = [
            ("REGISTERS", cells.len().to_string()),
            ("CELLS", cells.iter().map(cell).collect()),
            ("PC", self.target.pc.into()),
            ("ILLEGAL", self.target.illegal.iter().map(|byte| format!("{byte},")).collect()),
        ];
        let definitions = numbers.map(|(name, number)| (name, format!("{number}ul"))).into_iter().chain(texts);
        let header: String = definitions.map(|(name, text)| format!("#define {name} {text}\n")).collect();
        fs::write(self.folder.path("target.h"), header).unwrap();
        fs::write(self.folder.path("harness.c"), include_str!("harness.c")).unwrap();
        Finished::successful(
            self.gnu("gcc")
                .args([&self.target.compiler_flags[..], &["-static", "-w", "harness.c", "-o", "harness"]].concat()),
        );
    }

    fn run(&self, cells: &[Cell], cases: &[Case]) -> Vec<Snapshot> {
        self.build_harness(cells);
        let mut input = Vec::new();
        for Case { instance, before, .. } in cases {
            input.extend(instance.bytes.iter().chain(self.target.illegal.iter().cycle()).take(LONGEST as usize));
            let registers = cells.iter().map(|cell| before.registers[&cell.register]);
            input.extend([before.pc].into_iter().chain(registers).flat_map(u64::to_le_bytes));
            input.extend(&before.data);
        }
        fs::write(self.folder.path("input"), &input).unwrap();
        let emulator = if self.target.name == std::env::consts::ARCH { &[] } else { &self.target.emulator[..] };
        let mut command = self.folder.outside("timeout");
        command.arg("120").args(emulator).arg("./harness").arg(cases.len().to_string());
        let output = command.stdin(fs::File::open(self.folder.path("input")).unwrap()).output().unwrap();
        assert!(
            output.stdout.len() == input.len(),
            "harness: {} {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        let snapshot = |record: &[u8]| {
            let (words, data) = record[LONGEST as usize..].split_at(8 * (1 + cells.len()));
            let mut words = words.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
            let pc = words.next().unwrap();
            Snapshot { pc, registers: cells.iter().map(|cell| cell.register).zip(words).collect(), data: data.into() }
        };
        output.stdout.chunks(input.len() / cases.len()).map(snapshot).collect()
    }

    fn difference(&self, case: &Case, found: &Snapshot) -> Option<String> {
        let [clear, set] = &case.after;
        let compare = |name: &dyn Fn() -> String, [clear, set, found]: [u64; 3]| {
            ((clear ^ found) & !(clear ^ set) != 0)
                .then(|| format!("{} becomes {clear:#x}, but should be {found:#x}", name()))
        };
        let all = [clear, set, found];
        let register =
            |&id: &RegisterId| compare(&|| self.cpu.registers[id].name.clone(), all.map(|one| one.registers[&id]));
        let byte = |index: usize| {
            compare(&|| format!("byte {:#x}", DATA + index as u64), all.map(|one| one.data[index].into()))
        };
        compare(&|| "pc".into(), all.map(|one| one.pc))
            .or_else(|| found.registers.keys().find_map(register))
            .or_else(|| (0..found.data.len()).find_map(byte))
    }
}
