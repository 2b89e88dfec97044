//! Random instances of every instruction, through the disassembler and back.

use isacc_asm::program_as_source;
use isacc_cpu::{Cpu, Instruction, OperandKind};
use isacc_object::Program;
use isacc_source::Sources;

use crate::{CPUS, build, bytes, cpu, gnu_bytes, image};

/// Each field gets random bits, from which its operand is worked out.
pub fn random_code(cpu: &Cpu, seed: u64) -> Vec<u64> {
    let (mut random, mut units) = (fastrand::Rng::with_seed(seed), Vec::new());
    for rule in cpu.instructions().flat_map(|rule| cpu.flat_rules(rule).take(40)) {
        for _ in 0..3 {
            let pc = units.len() as u64;
            let register = |kind, random: &mut fastrand::Rng| match kind {
                OperandKind::Register(file) => random.choice(&cpu.files[file].members).unwrap().number.into(),
                _ => 0,
            };
            let arguments = rule.operands.values().map(|operand| register(operand.kind, &mut random)).collect();
            let mut instruction = Instruction { rule: rule.clone(), arguments };
            for (index, field) in rule.encoding.fields.iter().enumerate() {
                let unplaced = isacc_bits::mask(field.size.width) & !rule.encoding.placed_bits(index);
                let bits = random.i128(field.size.range()) & !(unplaced as i128);
                instruction.arguments[field.operand.as_u32() as usize] = field.formula.solve(bits, pc.into()).unwrap();
            }
            units.extend(cpu.encode(&instruction, pc).unwrap());
        }
    }
    units
}

pub fn program_of(cpu: &Cpu, units: &[u64]) -> Program {
    build(cpu, &Sources::default(), "test.s", &units.iter().map(|unit| format!(".byte {unit}\n")).collect::<String>())
}

#[test]
fn disassembly_assembles_to_the_same_bytes() {
    for name in CPUS {
        let cpu = cpu(name);
        let program = program_of(&cpu, &random_code(&cpu, 1));
        let text = program_as_source(&cpu, &program);
        assert_eq!(bytes(&cpu, "test.s", &text), image(&cpu, &program), "{name}");
        // Only a long form whose operand would also fit a short one may fall back on data.
        let data: Vec<&str> = text.lines().filter(|line| line.contains("byte ")).collect();
        assert!(data.len() * 20 < text.lines().count(), "{name}: {data:#?}");
    }
}

#[test]
fn noise_assembles_to_the_same_bytes() {
    for name in CPUS {
        let (cpu, mut random) = (cpu(name), fastrand::Rng::with_seed(2));
        let highest = isacc_bits::mask_u64(cpu.code_memory().unit);
        let program = program_of(&cpu, &Vec::from_iter((0..1001).map(|_| random.u64(..=highest))));
        assert_eq!(bytes(&cpu, "test.s", &program_as_source(&cpu, &program)), image(&cpu, &program), "{name}");
    }
}

#[test]
#[ignore = "needs riscv64-linux-gnu binutils"]
fn riscv_matches_gnu() {
    let cpu = cpu("riscv32");
    for seed in 0..20 {
        let program = program_of(&cpu, &random_code(&cpu, seed));
        assert_eq!(gnu_bytes("random", &program_as_source(&cpu, &program)), image(&cpu, &program));
    }
}
