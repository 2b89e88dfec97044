//! Calls, inline assembly and the two ends of a `longjmp`.

use isacc_asm::Name;
use itertools::Itertools;
use smallvec::smallvec;

use super::{Registers, Selector};
use crate::assembly::{Assembly, AssemblyOperand};
use crate::derive::Linkage;
use crate::graph::{Call, Node, Operation, Reference};
use crate::machine::{Instruction, Kind, Operand, Register, Role, Stage, Value, labelled};
use crate::operator::Operator;
use crate::pattern::PatternId;
use crate::plan::Part;
use crate::registers::{Physical, RegisterSet};

impl Selector<'_> {
    pub(super) fn special(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        match &data.operation {
            Operation::Call(call) => self.call(call, &data.operands),
            Operation::Assembly(assembly) => self.assembly(node, assembly),
            Operation::Landing(name) => {
                self.finish_waiting();
                let registers = &self.planner.target.registers;
                let clobbers = registers.usable() | RegisterSet::from_iter(registers.link);
                self.push(Instruction { clobbers, ..Instruction::new(Kind::Label(name.clone()), self.span) });
                self.function.has_landing = true;
            }
            Operation::Leave(registers) => self.leave(registers, &data.operands),
            _ => {}
        }
    }

    /// A jump or call to an address in registers.
    pub(super) fn through(
        &mut self,
        operator: Operator,
        address: &[Node],
        kind: impl Fn(PatternId) -> Kind,
    ) -> Instruction {
        let held = if let Operation::Register(register) = self.graph.nodes[address[0]].operation {
            register.physical()
        } else {
            None
        };
        let Some(id) =
            held.and_then(|register| self.planner.return_through(register)).or_else(|| self.planner.indirect(operator))
        else {
            self.fail("jump to an address in a register");
            return Instruction::new(Kind::Stop, self.span);
        };
        let inputs = self.planner.pattern(id).target_operands().into_iter().zip(address.iter().copied()).collect_vec();
        self.with_operands(kind(id), id, &inputs, None)
    }

    fn call(&mut self, call: &Call, address: &[Node]) {
        let target = self.planner.target;
        let link = if let Some(Linkage::Register(link)) = target.linkage { Some(link) } else { None };
        let direct = if call.tail { self.reaches.direct(Operator::Jump) } else { self.reaches.direct_call() };
        let mut instruction = match (direct, &call.callee) {
            (Some((id, formula)), Some(name)) if address.is_empty() => {
                let value = labelled(name.clone(), Some(formula));
                let kind = if call.tail { Kind::TailCall(id) } else { Kind::Pattern(id) };
                Instruction { values: smallvec![Value::Direct(value)], ..self.with_operands(kind, id, &[], None) }
            }
            _ if self.planner.indirect(Operator::Call).is_some() => {
                self.through(Operator::Call, address, Kind::Pattern)
            }
            _ => match self
                .planner
                .patterns(Operator::Call)
                .filter(|(_, call)| call.operands.is_empty())
                .last()
                .filter(|_| link.is_none())
            {
                Some((call, _)) => self.through(Operator::Jump, address, |jump| Kind::Thunk { call, jump }),
                None => self.through(Operator::Jump, address, Kind::Pattern),
            },
        };
        self.settle_link(&mut instruction, link);
        let known = call.callee.as_ref().and_then(|name| (self.context.clobbers)(name));
        instruction.clobbers = known.unwrap_or(target.registers.call_clobbered());
        instruction = instruction.with(call.arguments, Role::Use);
        if call.tail {
            return self.end(instruction, &[]);
        }
        instruction.clobbers |= RegisterSet::from_iter(link);
        self.function.makes_calls = true;
        let is_jump = matches!(instruction.kind, Kind::Pattern(id) if self.planner.pattern(id).tree.operator() == Some(Operator::Jump));
        match link.filter(|_| is_jump) {
            Some(link) => self.call_by_jump(instruction.with(call.results, Role::Define), link),
            None if is_jump => self.fail("call through a pointer"),
            None => self.push(instruction.with(call.results, Role::Define)),
        }
    }

    /// Whatever is live as a call writes would have to survive the callee. So the link register
    /// becomes one of its clobbers, and an address that is read late just keeps out of it.
    fn settle_link(&mut self, call: &mut Instruction, link: Option<Physical>) {
        let others = self.planner.target.registers.allocatable - RegisterSet::from_iter(link);
        for operand in call.operands.iter_mut().filter(|operand| operand.register.is_virtual()) {
            let class = self.function.class(operand.register);
            if operand.role == Role::Late {
                let apart = self.function.fresh(class & others, Stage::Pinned);
                self.copy(apart, operand.register);
                *operand = Operand { register: apart, role: Role::Use };
            } else if let Some(only) = class.iter().exactly_one().ok().filter(|_| operand.role == Role::Define) {
                operand.register = only.into();
            }
        }
    }

    /// Without a call instruction, the return address is a constant like any other.
    fn call_by_jump(&mut self, jump: Instruction, link: Physical) {
        let name: Name = (self.context.label)(self.function.virtuals.len());
        self.general();
        self.make_address(
            &Reference { name: name.clone(), addend: 0, reach: self.reaches.code(Part::Whole) },
            link.into(),
        );
        self.push(jump.with(link.into(), Role::Use));
        self.push(Instruction::new(Kind::Label(name), self.span));
    }

    /// Once the stack pointer is another function's, nothing can be reloaded, so every value is first pinned in a register.
    fn leave(&mut self, registers: &[Physical], operands: &[Node]) {
        let (values, address) = operands.split_at(registers.len());
        let mut jump = self.through(Operator::Jump, address, Kind::Pattern);
        if registers.is_empty() {
            return self.push(jump);
        }
        let pin = |selector: &mut Self, register: Register| {
            let pinned = selector.function.fresh(
                selector.function.class(register) & selector.planner.target.registers.allocatable,
                Stage::Pinned,
            );
            selector.copy(pinned, register);
            pinned
        };
        for operand in jump.operands.iter_mut().filter(|operand| operand.role.reads() && operand.register.is_virtual())
        {
            operand.register = pin(self, operand.register);
        }
        let values = values.iter().map(|&value| self.register(value)).collect_vec();
        let values = values.into_iter().map(|value| pin(self, value)).collect_vec();
        registers.iter().zip(values).for_each(|(&register, value)| self.copy(register.into(), value));
        self.push(jump.with(registers.iter().copied().collect(), Role::Use));
    }

    /// The instruction has one operand for each of the statement's that is in a register of its own.
    fn assembly(&mut self, node: Node, assembly: &Assembly) {
        let any = self.planner.target.registers.allocatable;
        let is_early = |operand: &AssemblyOperand| matches!(operand, AssemblyOperand::Output { early: true, .. });
        let reading = if assembly.clobbers.is_empty() && !assembly.operands.iter().any(is_early) {
            Role::Use
        } else {
            Role::Late
        };
        let mut inputs = self.graph.nodes[node].operands.iter().copied();
        let mut instruction = Instruction {
            clobbers: assembly.clobbers,
            ..Instruction::new(Kind::Assembly(Box::new(assembly.clone())), self.span)
        };
        let mut placed = Vec::new();
        for operand in &assembly.operands {
            let (register, role) = match *operand {
                AssemblyOperand::Immediate(_) => continue,
                AssemblyOperand::Output { register, .. } => {
                    (register.map_or_else(|| self.general(), Register::from), Role::Define)
                }
                AssemblyOperand::Tied(output) => {
                    instruction.operands[output].role = Role::Modify;
                    placed.extend(inputs.next().map(|input| (input, instruction.operands[output].register)));
                    continue;
                }
                AssemblyOperand::Input(Some(register)) => {
                    placed.extend(inputs.next().map(|input| (input, register.into())));
                    (register.into(), reading)
                }
                AssemblyOperand::Input(None) | AssemblyOperand::Memory => {
                    (inputs.next().map_or(Register::from(Physical(0)), |input| self.input(input, any)), reading)
                }
            };
            instruction.operands.push(Operand { register, role });
        }
        placed.into_iter().for_each(|(input, register)| self.place(input, register));
        let outputs: Registers = instruction
            .operands
            .iter()
            .filter(|operand| operand.role.writes())
            .map(|operand| operand.register)
            .collect();
        self.push(instruction);
        let keep = |output: Register| {
            let kept = if output.is_virtual() { output } else { self.general() };
            self.copy(kept, output);
            kept
        };
        let outputs = outputs.into_iter().map(keep).collect();
        self.results.insert(node, outputs);
    }
}
