//! Encoding, decoding and patching agree with each other, and with known bytes.

use isacc_cpu::{Cpu, Decoder, Formula, Instruction, OperandId, OperandKind, Patch, Piece, Rule, Units};

use crate::{load, sound, sound_descriptions};

/// A value that fits an operand, found by trying ever shorter runs of bits.
fn argument(cpu: &Cpu, rule: &Rule, operand: OperandId, pc: u64, random: &mut fastrand::Rng) -> i128 {
    let candidate = |_| match rule.operands[operand].kind {
        OperandKind::Register(file) => random.choice(&cpu.files[file].members).unwrap().number.into(),
        _ if let Some(table) = &rule.operands[operand].table => {
            table.value(random.u128(..1 << table.width())).unwrap_or(0)
        }
        // A formula may ask for many low bits to be zero.
        OperandKind::Sized(size) if random.u8(..4) == 0 => {
            (i128::from(random.u16(..)) << random.u32(..size.width)) ^ random.i128(-1..=0)
        }
        OperandKind::Sized(size) if random.u8(..4) == 0 => size.range().end() - i128::from(random.u8(..)),
        kind => {
            let base = if kind == OperandKind::Address && random.bool() { pc } else { 0 };
            i128::from(base) + (i128::from(random.i64(..) >> random.u32(..64)) << random.u32(..3))
        }
    };
    let found = (0..10_000).map(candidate).find(|&value| cpu.takes(rule, operand, value, pc));
    found.unwrap_or_else(|| panic!("{}: nothing fits {operand} of {:?}", cpu.name, rule.syntax))
}

/// Some registers need an instruction's optional word, and others its absence.
fn has_registers(cpu: &Cpu, rule: &Rule) -> bool {
    rule.operands.iter().all(|(id, operand)| match operand.kind {
        OperandKind::Register(file) => cpu.files[file].members.iter().any(|member| rule.can_name(id, member)),
        _ => true,
    })
}

fn fixed_bits(rule: &Rule) -> u32 {
    let fixed = rule.encoding.words.iter().flatten().filter(|piece| matches!(piece, Piece::Fixed { .. }));
    fixed.map(|piece| piece.width()).sum()
}

#[test]
fn decoding_inverts_encoding_and_patches_agree() {
    let mut random = fastrand::Rng::with_seed(7);
    for path in sound_descriptions() {
        let cpu = load(&path);
        let decoder = Decoder::new(&cpu);
        for id in cpu.instructions().flat_map(|id| [id; 40]) {
            let choices = cpu.choose(id, &mut |count| random.usize(..count));
            let mut forms =
                [Some(cpu.flatten(id, &choices)), cpu.flatten_unprefixed(id, &choices)].into_iter().flatten();
            let Some(rule) = forms.find(|rule| has_registers(&cpu, rule)) else { continue };
            let pc = random.u64(..cpu.code_memory().size.min(1 << 20) as u64) & !3;
            let arguments =
                rule.operands.keys().map(|operand| argument(&cpu, &rule, operand, pc, &mut random)).collect();
            let instruction = Instruction { rule: rule.clone(), arguments };
            let context = format!("{}: {}", cpu.name, cpu.print(&instruction, |_, _| None));
            let units = cpu.encode(&instruction, pc).expect(&context);
            assert_eq!(units.len() as u64, cpu.length(&rule), "{context}");

            let decoded = decoder.decode(&units, pc).expect(&context);
            assert_eq!(cpu.encode(&decoded, pc).as_ref(), Ok(&units), "{context}");
            // It may be read as an alias, which `load` has checked to behave alike.
            let is_alias = fixed_bits(&decoded.rule) >= fixed_bits(&rule);
            assert!(decoded.rule.span == rule.span || is_alias, "{context}");
            // What is left without the last unit can only be a lone prefix, which has no effect to run.
            let cut = decoder.decode(&units[..units.len() - 1], pc);
            assert!(cut.is_none_or(|cut| cut.rule.effect.is_none() && cpu.length(&cut.rule) == 1), "{context}");

            for operand in rule.encoding.fields.iter().map(|field| field.operand) {
                let (mut other, index) = (decoded.clone(), operand.as_u32() as usize);
                if std::sync::Arc::ptr_eq(&other.rule, &rule) && rule.operands[operand].table.is_none() {
                    other.arguments[index] = argument(&cpu, &rule, operand, pc, &mut random);
                    let mut patched = cpu.encode(&other, pc).unwrap();
                    let patch = Patch::of_operand(&rule, operand, &Formula::VARIABLE);
                    patch.apply(&cpu, cpu.code, &mut patched, decoded.arguments[index], pc).expect(&context);
                    assert_eq!(patched, units, "{context}");
                }
            }
        }
    }
}

fn disassemble(cpu: &Cpu, hex: &str) -> String {
    let bytes: Vec<u8> =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
    let units: Units = cpu.units_from_bytes(cpu.code, &bytes).collect();
    let instruction = Decoder::new(cpu).decode(&units, 0x1000).expect(hex);
    let mut again = Vec::new();
    cpu.units_to_bytes(cpu.code, &cpu.encode(&instruction, 0x1000).unwrap(), &mut again);
    assert_eq!(again, bytes);
    cpu.print(&instruction, |_, _| None)
}

#[test]
fn known_bytes_are_read() {
    for line in include_str!("../cpus/known-bytes.tsv").lines().filter(|line| !line.starts_with('#')) {
        let [path, hex, text] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        assert_eq!(disassemble(&load(path), hex), text);
    }
}

#[test]
fn a_misfit_is_told_in_terms_of_the_operand() {
    let cpu = sound(
        r#"cpu c { word 8 }; memory m { unit 8; address 16 }; registers r: 8 = r0..r3; register p: 16
        instruction "near {to: address}" = 0x00, ((to - next) / 2):s8 { pc = to }
        instruction "add {i: s8}" = 0x01, i { r0 += i }
        instruction "step {i: s8}" = 0x02, i { p += i }
        instruction "far {i: u10}" = 0x03, i[9:2]
        instruction "count {i: number}" = 0x04, (i - 1):u8"#,
    );
    let fits = |index: usize, value: i128, pc: u64| {
        let rule = cpu.flatten(cpu.instructions().nth(index).unwrap(), &[]);
        cpu.fits(&rule, OperandId::FIRST, value, pc).map_or_else(|misfit| misfit.to_string(), |()| "fits".into())
    };
    assert_eq!(fits(0, 0x2000, 0x1000), "0x2000 is out of reach: it must be from 0xf02 to 0x1100");
    assert_eq!(fits(0, 0x1003, 0x1000), "0x1003 is not a multiple of 2");
    assert_eq!(fits(0, 0xFFF0, 0), "fits");
    assert_eq!(fits(1, 200, 0), "fits");
    assert_eq!(fits(2, 200, 0), "200 is out of range: it must be from -128 to 127");
    assert_eq!(fits(3, 6, 0), "6 is not a multiple of 4");
    assert_eq!(fits(4, 257, 0), "257 is out of range: it must be from 1 to 256");
}

#[test]
fn operands_find_their_named_relocations() {
    for (target, mnemonic, operator, expected) in [
        ("amo", "beq", None, "R_AMO_PCREL"),
        ("amo", "jal", None, "R_AMO_28"),
        ("riscv32", "bne", None, "R_RISCV_BRANCH"),
        ("riscv32", "jal", None, "R_RISCV_JAL"),
        ("riscv32", "lui", Some("%hi"), "R_RISCV_HI20"),
        ("riscv32", "sw", Some("%lo"), "R_RISCV_LO12_S"),
        ("riscv32", "auipc", Some("%pcrel_hi"), "R_RISCV_PCREL_HI20"),
        ("riscv32", "sw", None, ""),
    ] {
        let cpu = load(format!("targets/{target}.cpu"));
        let rule = cpu.flatten(cpu.instructions().find(|&id| cpu.rules[id].mnemonic() == mnemonic).unwrap(), &[]);
        let inner = cpu.syntax.operators.iter().find(|known| Some(known.name.as_str()) == operator);
        let patch = Patch::of_operand(
            &rule,
            rule.encoding.fields[0].operand,
            inner.map_or(&Formula::VARIABLE, |inner| &inner.formula),
        );
        let same = cpu
            .elf
            .relocations
            .iter()
            .filter(|named| named.plain_patch().is_some_and(|named| named.equivalent(&patch, &cpu, cpu.code)));
        assert_eq!(String::from_iter(same.map(|named| named.name.as_str())), expected, "{mnemonic}");
    }
}

#[test]
fn every_choice_is_made_once() {
    let cpu = load("crates/cpu/tests/cpus/x86.cpu");
    let mut choices: Vec<_> = cpu.choices(cpu.instructions().next().unwrap()).collect();
    // A register, two plain addresses, two with each displacement, and one with each displacement and scale.
    assert_eq!(choices.len(), 1 + 2 + 2 * 2 + 2 * 4);
    choices.dedup();
    assert_eq!(choices.len(), 15);
}

#[test]
fn an_include_is_changed_by_what_follows() {
    let cpu = sound("include riscv32 (XLEN = 64)\nremove \"mul\"\ncpu wider {}\nabi { char signed }");
    let abi = cpu.abi.as_ref().unwrap();
    assert_eq!((cpu.name.as_str(), cpu.word, abi.types.long, abi.types.char_is_signed), ("wider", 64, 64, true));
    assert_eq!(abi.arguments.len(), 8);
    assert!(cpu.instructions().all(|id| cpu.rules[id].mnemonic() != "mul"));
    assert_eq!(disassemble(&cpu, "1395f503"), "slli a0, a1, 63");
}

#[test]
fn a_plain_width_takes_only_what_it_gives_back() {
    for (kind, bits, taken) in [
        ("u4", "0:5 (i - 1):3", 1..=8),
        ("number", "0:5 (i - 1):3", 1..=8),
        ("s8", "0:5 (i + 1):3", -5..=2),
        ("s3", "0:5 (i + 4):3", -4..=3),
        ("i4", "i:8", 0..=15),
    ] {
        let machine = "cpu t { word 16 }; memory m { unit 8; address 16 }";
        let cpu = sound(&format!("{machine}; instruction \"go {{i: {kind}}}\" = {bits}"));
        let (rule, decoder) = (cpu.flatten(cpu.instructions().next().unwrap(), &[]), Decoder::new(&cpu));
        for value in -20..20 {
            let units = cpu.encode(&Instruction { rule: rule.clone(), arguments: [value][..].into() }, 0).ok();
            let decoded = units.map(|units| decoder.decode(&units, 0).unwrap().arguments[0]);
            assert_eq!(decoded, taken.contains(&value).then_some(value), "{kind} in {bits}");
        }
    }
}
