//! Inline assembly, named registers and critical sections.

use isacc_bits::signed;
use isacc_ir::{AssemblyOutput, Constraint, Operation as Source, Value};

use super::Lowering;
use crate::assembly::{Assembly, AssemblyOperand};
use crate::graph::{Base, Integer, Node, Operation, Words};
use crate::registers::Physical;

impl Lowering<'_> {
    pub(super) fn machine_level(&mut self, value: Value) -> Option<Integer> {
        let instruction = &self.function.values[value];
        match &instruction.operation {
            Source::Assembly(assembly) => self.assembly(value, assembly),
            Source::ReadRegister(name) => {
                let register = self.named(name)?;
                let word = Integer::word(self.append(Operation::Read(register), &[]), self.builder.word);
                return Some(self.builder.resize(&word, instruction.result.width(), false));
            }
            Source::WriteRegister(name) => {
                let (register, word) = (self.named(name)?, self.one_word(instruction.operands[0]));
                self.builder.write(register, word);
            }
            boundary => self.critical(usize::from(*boundary == Source::LeaveCritical)),
        }
        None
    }

    fn named(&mut self, name: &str) -> Option<Physical> {
        let target = self.builder.target;
        let register = target.register_named(name).filter(|&register| {
            ((target.registers.home | target.registers.visible()) - target.registers.floats).contains(register)
        });
        if register.is_none() {
            self.builder.fail(format!("`{name}` is not one of the general registers of `{}`", target.cpu.name));
        }
        register
    }

    fn one_word(&mut self, value: Value) -> Node {
        let value = self.value(value);
        match self.builder.bits(&value).words[..] {
            [word] => word,
            _ => self.too_wide(),
        }
    }

    fn too_wide(&mut self) -> Node {
        self.builder.fail(format!("an operand in a register may have at most {} bits", self.builder.word))
    }

    /// Without interrupts there is nothing to keep out.
    fn critical(&mut self, end: usize) {
        let cpu = &self.builder.target.cpu;
        let Some(interrupts) = &cpu.interrupts else { return };
        let Some(lines) = &interrupts.critical else {
            self.builder
                .fail(format!("an atomic operation needs `critical` in the `interrupts` block of `{}`", cpu.name));
            return;
        };
        self.append(Operation::Assembly(Assembly::text(lines[end].clone())), &[]);
    }

    /// A constant, or a symbol plus one, as assembly.
    fn spelled(&mut self, value: Value) -> Option<String> {
        if let Some(bits) = self.function.as_constant(value) {
            return Some(signed(bits, self.width(value).max(2)).to_string());
        }
        let address = self.address(value);
        let Base::Symbol { name, .. } = &address.base else { return None };
        Some(if address.offset == 0 { name.to_string() } else { format!("{name}{:+}", address.offset) })
    }

    fn assembly(&mut self, value: Value, source: &isacc_ir::Assembly) {
        let mut operands = Vec::new();
        for output in &source.outputs {
            if output.value.width() > self.builder.word {
                self.too_wide();
            }
            let register = output.register.as_ref().and_then(|name| self.named(name));
            operands.push(AssemblyOperand::Output { register, early: output.early });
        }
        let mut inputs = Words::new();
        for (constraint, &input) in source.inputs.iter().zip(&self.function.values[value].operands) {
            let immediate =
                matches!(constraint, Constraint::Immediate | Constraint::Either).then(|| self.spelled(input)).flatten();
            if immediate.is_none() {
                inputs.push(self.one_word(input));
            }
            operands.push(match (constraint, immediate) {
                (_, Some(text)) => AssemblyOperand::Immediate(text),
                (Constraint::Named(name), _) => AssemblyOperand::Input(self.named(name)),
                (Constraint::Tied(output), _) => AssemblyOperand::Tied(*output),
                (Constraint::Memory, _) => AssemblyOperand::Memory,
                (Constraint::Immediate, _) => {
                    self.builder.fail("this operand of `asm` must be a constant");
                    AssemblyOperand::Input(None)
                }
                _ => AssemblyOperand::Input(None),
            });
        }
        // Flags and accumulators hold nothing between operations, so they may be named and need no care.
        let target = self.builder.target;
        let is_carrier = |name: &&String| {
            target.register_named(name).is_some_and(|register| target.registers.carriers.contains(register))
        };
        let float =
            |name: &str| target.register_named(name).filter(|&register| target.registers.floats.contains(register));
        let clobbers = source
            .clobbers
            .iter()
            .filter(|name| !is_carrier(name))
            .filter_map(|name| float(name).or_else(|| self.named(name)))
            .collect();
        let node = self.append(
            Operation::Assembly(Box::new(Assembly {
                template: source.template.clone(),
                operands,
                clobbers,
                is_address: false,
            })),
            &inputs,
        );
        let output = |(index, output): (usize, &AssemblyOutput)| {
            let word = self.builder.append(Operation::Result(index as u8), &[node]);
            Integer { words: vec![word; target.words(output.value.width())].into(), width: output.value.width() }
        };
        let outputs = source.outputs.iter().enumerate().map(output).collect();
        self.results.insert(value, outputs);
    }
}
