//! Random programs must end in the same state whether they are compiled, interpreted or stepped by the evaluator.

use std::sync::Arc;

use fastrand::Rng;
use isacc_cpu::{Board, Cpu, ExpressionKind, Instruction, OperandKind, Place, Range, Region, RegisterId, Rule};
use isacc_emu::{Buffers, Counts, Machine, Stop};

use crate::{describe, repository};

/// Memories are cut to this many units, so that random addresses hit them, and often hit code.
const SIZE: u128 = 1024;

fn number(rng: &mut Rng) -> u64 {
    match rng.u8(..4) {
        0 => rng.u64(..),
        1 => (1_u64 << rng.u32(..64)).wrapping_sub(rng.u64(..2)),
        _ => (rng.i64(-4..40) << rng.u32(..3)) as u64,
    }
}

fn argument(cpu: &Cpu, kind: OperandKind, address: u64, rng: &mut Rng) -> i128 {
    match kind {
        OperandKind::Register(file) => {
            // A few registers at each end give long chains of dependencies, and reach the special ones.
            let members = &cpu.files[file].members;
            members[(rng.usize(..6) + 2 * members.len() - 2) % members.len()].number.into()
        }
        OperandKind::Address => i128::from(address) + rng.i128(-24..40),
        OperandKind::Sized(size) if rng.bool() => rng.i128(size.range()),
        _ => (number(rng) as i64).into(),
    }
}

/// Fills code memory, and notes where the instructions start.
fn random_code(cpu: &Cpu, rules: &[Arc<Rule>], starts: &mut Vec<u64>, rng: &mut Rng) -> Vec<u64> {
    // Each program leans on a few instructions, so that some have long runs without a jump or a fault.
    let chosen: Vec<_> = (0..rng.usize(3..24)).map(|_| &rules[rng.usize(..rules.len())]).collect();
    let (mut units, size) = (Vec::new(), cpu.code_memory().size as usize);
    while units.len() < size {
        let rule = if rng.u8(..16) == 0 { &rules[rng.usize(..rules.len())] } else { chosen[rng.usize(..chosen.len())] };
        let address = units.len() as u64;
        starts.push(address);
        let arguments = rule.operands.values().map(|operand| argument(cpu, operand.kind, address, rng)).collect();
        units.extend(cpu.encode(&Instruction { rule: rule.clone(), arguments }, address).unwrap_or_default());
    }
    units[..size].to_vec()
}

/// Two banks of RAM in each memory, and a timer if it can interrupt.
fn shrink(cpu: &mut Cpu) -> Board {
    let mut board = Board { regions: Vec::new(), devices: Vec::new(), ..cpu.boards[0].clone() };
    for (memory, description) in cpu.memories.iter_mut() {
        description.size = description.size.min(SIZE);
        let (size, cut) = (description.size as u64, description.size as u64 * 3 / 8);
        let ranges = [Range { memory, start: 0, size: cut }, Range { memory, start: cut, size: size - cut }];
        board.regions.extend(ranges.map(|range| Region { range, writable: true, blank: false }));
    }
    let timers = cpu.boards.iter().flat_map(|board| &board.devices).filter(|device| device.kind == "timer");
    for mut timer in timers.take(1).cloned() {
        timer.address = None;
        timer.settings.iter_mut().filter(|one| one.name == "period").for_each(|period| {
            period.values = vec![isacc_cpu::SettingValue::Number(2999)];
        });
        board.devices.push(timer);
    }
    board
}

fn is_read(cpu: &Cpu, register: RegisterId) -> bool {
    let read = ExpressionKind::Read(Place::Register(register));
    cpu.rules.values().flat_map(|rule| &rule.effect).any(|effect| effect.any(&mut |expression| expression.kind == read))
}

fn compare(mut cpu: Cpu, programs: u64) {
    let mut board = shrink(&mut cpu);
    let rules: Vec<_> = cpu.instructions().flat_map(|rule| cpu.flat_rules(rule)).collect();
    let mut total = 0;
    for seed in 0..programs {
        if seed == programs / 2 {
            // Misaligned accesses and stores into code keep programs short, so the rest are spared some.
            board.regions[0].writable = false;
            board.unmapped_is_zero = true;
            cpu.memories.values_mut().for_each(|memory| memory.aligned = false);
        }
        total += compare_one(&cpu, &board, &rules, seed);
    }
    assert!(total > 1000 * programs, "the programs of {} stop too early to show much: {total}", cpu.name);
}

/// Gives the number of instructions that were run.
fn compare_one(cpu: &Cpu, board: &Board, rules: &[Arc<Rule>], seed: u64) -> u64 {
    let rng = &mut Rng::with_seed(seed);
    let mut machines = [0, 1].map(|_| Machine::new(cpu, board).unwrap());
    let mut starts = Vec::new();
    for (id, memory) in cpu.memories.iter() {
        let mut bytes = Vec::new();
        let noise = |rng: &mut Rng| (0..memory.size).map(|_| number(rng)).collect();
        cpu.units_to_bytes(
            id,
            &if id == cpu.code { random_code(cpu, rules, &mut starts, rng) } else { noise(rng) },
            &mut bytes,
        );
        machines.iter_mut().for_each(|machine| machine.load_image(id, 0, &bytes).unwrap());
    }
    let [fast, plain] = &mut machines;
    fast.set_warm_up(rng.u32(..2));
    fast.set_compile_cost(seed.is_multiple_of(3).then_some(1));
    plain.set_warm_up(u32::MAX);
    for round in 0..80 {
        if plain.counts().instructions > 4000 {
            break;
        }
        let start = starts[rng.usize(..starts.len() / 3)];
        for (register, value) in cpu.registers.keys().map(|register| (register, number(rng))) {
            fast.set_register(register, value);
            plain.set_register(register, value);
        }
        let limit = Counts::instructions(plain.counts().instructions + rng.u64(100..600));
        let [stop, expected] = [&mut *fast, &mut *plain].map(|machine| {
            machine.set_pc(start);
            machine.run(&mut Buffers::default(), limit)
        });
        let place = format!("{}, seed {seed}, round {round}", cpu.name);
        assert_eq!((stop, fast.pc(), fast.counts()), (expected, plain.pc(), plain.counts()), "{place}");
        for (id, register) in cpu.registers.iter() {
            let is_exact = || register.width > 1 || stop == Stop::Limit && is_read(cpu, id);
            assert!(fast.register(id) == plain.register(id) || !is_exact(), "{} differs; {place}", register.name);
        }
        for (id, memory) in cpu.memories.iter() {
            let contents = |machine: &Machine| machine.read_units(id, 0, memory.size as u64);
            assert!(contents(fast) == contents(plain), "{} differs; {place}", memory.name);
        }
    }
    plain.counts().instructions
}

/// Compares on every description in a folder of the repository.
fn compare_folder(folder: &str, programs: u64) {
    let entries = std::fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = entries.filter(|path| path.extension().is_some_and(|extension| extension == "cpu")).collect();
    assert!(!paths.is_empty());
    for path in paths {
        compare(describe(&std::fs::read_to_string(path).unwrap()), programs);
    }
}

#[test]
fn built_in_targets() {
    compare_folder("targets", 80);
}

#[test]
fn example_cpus() {
    compare_folder("examples/cpus", 20);
}

#[test]
fn cpus_that_test_the_compiler() {
    compare_folder("tests/cpus", 20);
}

#[test]
fn cpus_that_test_the_emulator() {
    compare_folder("crates/emu/tests/emu/cpus", 100);
}
