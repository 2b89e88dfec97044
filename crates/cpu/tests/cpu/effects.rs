//! Effects mean what the manual says: each is compared with the same thing written in Rust.

use std::collections::BTreeMap;

use isacc_cpu::{Cpu, Decoder, MemoryId, Outcome, RegisterId, State, Trap, execute};

use crate::{load, sound};

#[derive(Default)]
struct Machine {
    registers: BTreeMap<RegisterId, u128>,
    memory: BTreeMap<u64, u64>,
}

impl State for Machine {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.registers.get(&register).copied().unwrap_or(0)
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.registers.insert(register, value);
    }

    fn load(&mut self, _: MemoryId, address: u64) -> Result<u64, Trap> {
        self.memory.get(&address).copied().ok_or(Trap::Memory)
    }

    fn store(&mut self, _: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        self.memory.insert(address, unit);
        Ok(())
    }
}

impl Machine {
    fn with(cpu: &Cpu, values: &[(&str, u128)]) -> Machine {
        let registers = values.iter().map(|&(name, value)| (cpu.register(name).unwrap(), value)).collect();
        Machine { registers, ..Machine::default() }
    }

    fn run(&mut self, cpu: &Cpu, units: &[u64]) -> Outcome {
        execute(cpu, &Decoder::new(cpu).decode(units, 0x100).unwrap(), 0x100, self)
    }

    fn get(&mut self, cpu: &Cpu, name: &str) -> u128 {
        self.register(cpu.register(name).unwrap())
    }
}

#[test]
fn values_agree_with_rust() {
    type Meaning = fn(u8, u8, bool) -> u8;
    let table: [(&str, Meaning); 26] = [
        ("d = zext(carry(a, b, c))", |a, b, c| a.carrying_add(b, c).1.into()),
        ("d = zext(borrow(a, b, c))", |a, b, c| a.borrowing_sub(b, c).1.into()),
        ("d = zext(borrow(a, b))", |a, b, _| (a < b).into()),
        ("d = zext(overflow(a, b, c))", |a, b, c| {
            i8::try_from(i16::from(a as i8) + i16::from(b as i8) + i16::from(c)).is_err().into()
        }),
        ("d = zext(underflow(a, b, c))", |a, b, c| {
            i8::try_from(i16::from(a as i8) - i16::from(b as i8) - i16::from(c)).is_err().into()
        }),
        ("d = a << concat(b, b & 7)", |a, b, _| if b == 0 { a } else { 0 }),
        ("d = signed(a) >> b", |a, b, _| (a as i8 >> b.min(7)) as u8),
        ("d = 1 << b[2:0]", |_, b, _| 1 << (b & 7)),
        ("d = reverse(a)", |a, _, _| a.reverse_bits()),
        ("d = zext(reverse(a[4:0]))", |a, _, _| a.reverse_bits() >> 3),
        ("d = rotr(a, b)", |a, b, _| a.rotate_right(b.into())),
        ("d = zext(rotr(a[2:0], b))", |a, b, _| ((a & 7) * 9) >> (b % 3) & 7),
        ("d = zext(a & 1 == 1)", |a, _, _| a & 1),
        ("d = zext(signed(a) < 0 || !c && a > b)", |a, b, c| (a > 127 || !c && a > b).into()),
        ("d = (sext(a, 16) * zext(b))[15:8]", |a, b, _| ((i16::from(a as i8) * i16::from(b)) >> 8) as u8),
        (
            "d = b == 0 ? -1 : signed(a) / signed(b)",
            |a, b, _| if b == 0 { 255 } else { (a as i8).wrapping_div(b as i8) as u8 },
        ),
        ("d = zext(a[b])", |a, b, _| a.unbounded_shr(b.into()) & 1),
        ("d = a; d[5:2] = b[3:0]", |a, b, _| a & 0xC3 | (b & 15) << 2),
        ("concat(a, b) = concat(b, a); d = a - b", |a, b, _| b.wrapping_sub(a)),
        ("d = a; doubled(d, d)", |a, _, _| a.wrapping_mul(3)),
        ("d = a; if c { d += b } else if a == b { d = 7 }", |a, b, c| {
            if c {
                a.wrapping_add(b)
            } else if a == b {
                7
            } else {
                a
            }
        }),
        ("d = 0; for k in 0..7 { d = d << 1 | zext(a[k]) }", |a, _, _| a.reverse_bits()),
        ("d = a + i + zext(i < 0)", |a, _, _| a.wrapping_sub(2)),
        ("d = r[zext(c)]", |a, b, c| if c { b } else { a }),
        ("d = zext(b < 2 && r[b] == a)", |a, b, _| (b == 0 || b == 1 && a == 1).into()),
        ("d = zext(upper)", |a, _, _| a >> 4),
    ];
    for (effect, meaning) in table {
        let cpu = sound(&format!(
            "cpu t {{ word 8 }}; memory m {{ unit 8; address 16 }}; registers r: 8 = a, b, d; flags c
            registers low: 4 = l of r[3:0]; registers high: 4 = h of r[7:4]; registers mixed = l, h {{ alias upper = h }}
            function doubled(x, y) {{ x = x + y; x = x + y }}
            instruction \"go {{i: s4}}\" = 0x0 i {{ {effect} }}"
        ));
        let instruction = Decoder::new(&cpu).decode(&[0x0D], 0).unwrap();
        let edges = [0, 1, 2, 3, 7, 8, 9, 0x55, 0x7E, 0x7F, 0x80, 0x81, 0xAB, 0xFE, 0xFF];
        for (a, b, c) in
            edges.into_iter().flat_map(|a| edges.into_iter().flat_map(move |b| [(a, b, false), (a, b, true)]))
        {
            let mut machine = Machine::with(&cpu, &[("a", a.into()), ("b", b.into()), ("c", c.into())]);
            assert_eq!(execute(&cpu, &instruction, 0, &mut machine), Outcome::default(), "{effect}");
            assert_eq!(machine.get(&cpu, "d"), meaning(a, b, c).into(), "{effect} with {a}, {b}, {c}");
        }
    }
}

#[test]
fn parts_of_registers_are_written_through_forms() {
    let cpu = load("crates/cpu/tests/cpus/x86.cpu");
    let mut machine = Machine::with(&cpu, &[("%rax", 0x1111_2222_3333_4444), ("%rcx", 1), ("%r9", 2)]);
    machine.run(&cpu, &[0xB4, 0xEE]); // movb $0xEE, %ah
    assert_eq!(machine.get(&cpu, "%rax"), 0x1111_2222_3333_EE44);
    machine.run(&cpu, &[0x01, 0xC8]); // addl %ecx, %eax
    assert_eq!(machine.get(&cpu, "%rax"), 0x3333_EE45);
    machine.memory.extend((7..11).map(|address| (address, 0x10)));
    machine.run(&cpu, &[0x42, 0x01, 0x44, 0x89, 0xFE]); // addl %eax, -2(%rcx,%r9,4)
    assert_eq!(Vec::from_iter(machine.memory.into_values()), [0x55, 0xFE, 0x43, 0x43]);
}

#[test]
fn a_form_runs_first_and_a_counter_register_jumps() {
    let cpu = load("tests/cpus/orthogonal.cpu");
    let mut machine = Machine::with(&cpu, &[("sp", 0x20)]);
    machine.memory.extend([(0x20, 0x34), (0x21, 0x12)]);
    let (pop_to_pc, read_pc) = ([0x20, 0x46], [0x04, 0x40]);
    assert_eq!((machine.run(&cpu, &pop_to_pc).jump, machine.get(&cpu, "sp")), (Some(0x1234), 0x22));
    assert_eq!((machine.run(&cpu, &read_pc).jump, machine.get(&cpu, "r4")), (None, 0x102));
    assert_eq!(Machine::with(&cpu, &[("sp", 0x21)]).run(&cpu, &pop_to_pc).trap, Some(Trap::Memory));
}

#[test]
fn an_access_across_words_costs_a_cycle() {
    let cpu = load("targets/amo.cpu");
    let store_half = [0, 0, 0x22, 0xB4]; // strh [r1, $0], r2
    let extra = [0, 1, 2, 3].map(|address| Machine::with(&cpu, &[("r1", address)]).run(&cpu, &store_half).extra_cycles);
    assert_eq!(extra, [0, 0, 0, 1]);
}
