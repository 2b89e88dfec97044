//! Multiplication, division and remainder by constants, against their definitions.

use fastrand::Rng;
use isacc_bits::{Binary, mask, sign_bit};
use isacc_ir::interpreter::{Interpreter, Limits};
use isacc_ir::{Level, Module};

use crate::support::{Machine, machines, optimized, sources};

const OPERATIONS: [Binary; 5] = [
    Binary::Multiply,
    Binary::DivideSigned,
    Binary::DivideUnsigned,
    Binary::RemainderSigned,
    Binary::RemainderUnsigned,
];

/// A function that applies an operation to the low `bits` of its parameter, extended.
fn module(machine: &Machine, binary: Binary, width: u32, bits: u32, constant: u128) -> Module {
    let extension = if matches!(binary, Binary::DivideSigned | Binary::RemainderSigned) { "sext" } else { "zext" };
    let (operand, extend) =
        if bits < width { ("%y", format!("%y = {extension} i{width} %x")) } else { ("%x", String::new()) };
    let text = format!(
        "function @f(i{bits} %x) -> i{width} {{\nentry:\n{extend}\n%z = {} i{width} {operand}, {constant}\nreturn %z\n}}",
        binary.name()
    );
    Module { layout: machine.layout.clone(), ..isacc_ir::parse(&sources().add("f.ir", text)).unwrap() }
}

#[test]
fn every_method_is_exact() {
    let (mut random, machines) = (Rng::with_seed(1), machines());
    for round in 0..6000 {
        let (machine, binary) = (&machines[round % machines.len()], OPERATIONS[round % OPERATIONS.len()]);
        let width = random.choice([8, 16, 24, 32, 32, 48, 64, 128]).unwrap();
        let bits = if random.u8(..3) == 0 { random.u32(2..=width) } else { width };
        let magnitude = match random.u8(..8) {
            0 => sign_bit(width) - random.u128(..2),
            1 => 1 << random.u32(..width),
            2..5 => random.u128(1..130),
            _ => random.u128(..) >> random.u32(128 - width..128),
        };
        let constant = (if random.u8(..6) == 0 { magnitude.wrapping_neg() } else { magnitude } & mask(width)).max(1);
        let original = module(machine, binary, width, bits, constant);
        let lowered =
            optimized(&original, random.choice([Level::None, Level::Speed, Level::Size]).unwrap(), &machine.costs);
        let limits = Limits::new(&machine.layout);
        let [mut before, mut after] =
            [&original, &lowered].map(|module| Interpreter::new(module, (), limits.clone()).unwrap());
        let size = constant.min(constant.wrapping_neg() & mask(width));
        let centres = [0, sign_bit(bits), mask(bits)].into_iter().chain((0..12).map(|_| random.u128(..) & mask(bits)));
        // Mistakes show first on either side of a multiple.
        for centre in
            centres.flat_map(|centre| [centre, centre - centre % size, (centre - centre % size).wrapping_neg()])
        {
            for input in [centre.wrapping_sub(1), centre, centre.wrapping_add(1)].map(|input| input & mask(bits)) {
                assert_eq!(
                    before.call("f", &[input]),
                    after.call("f", &[input]),
                    "{input} on {}:\n{original}\n{lowered}",
                    machine.name
                );
            }
        }
    }
}
