//! The meaning of each instruction and terminator.

use isacc_bits::{Width, mask};
use smallvec::SmallVec;

use super::call::Frame;
use super::memory::UNSET;
use super::{Host, Interpreter, Stop, invalid};
use crate::*;

type Bits = SmallVec<[u128; 4]>;

impl<'a, Outside: Host> Interpreter<'a, Outside> {
    pub(super) fn run(&mut self, frame: &mut Frame<'a>) -> Result<Vec<u128>, Stop> {
        while self.steps < self.step_limit {
            self.steps += 1;
            let block = &frame.function.blocks[frame.block];
            match (block.instructions.get(frame.position), &block.terminator) {
                (Some(&value), _) => self.instruction(frame, value)?,
                (None, Terminator::Return(values)) => {
                    let results = self.operands(frame, values)?.into_vec();
                    if let Some(results) = self.return_from(frame, results)? {
                        return Ok(results);
                    }
                }
                (None, terminator) => self.jump(frame, self.target(frame, terminator)?)?,
            }
        }
        Err(Stop::StepLimit)
    }

    fn operand(&self, frame: &Frame, value: Value) -> Result<u128, Stop> {
        let Instruction { operation, result, .. } = &frame.function.values[value];
        let bits = match *operation {
            Operation::Constant(bits) => bits,
            Operation::Undefined => UNSET,
            Operation::Parameter(index) => frame.parameters.get(index as usize).copied().unwrap_or(UNSET),
            Operation::Symbol(id) => self.address_of(id)?.into(),
            Operation::Slot(slot) => frame.slots[slot].into(),
            _ => return Ok(frame.values[value]),
        };
        Ok(bits & mask(result.width()))
    }

    fn operands(&self, frame: &Frame, values: &[Value]) -> Result<Bits, Stop> {
        let mut operands = Bits::new();
        for &value in values {
            operands.push(self.operand(frame, value)?);
        }
        Ok(operands)
    }

    fn instruction(&mut self, frame: &mut Frame<'a>, value: Value) -> Result<(), Stop> {
        let function = frame.function;
        let Instruction { operation, operands: sources, result, .. } = &function.values[value];
        let operands = self.operands(frame, sources)?;
        let (from, to) = (sources.first().map_or(0, |&first| function.type_of(first).width()), result.width());
        let bits = match operation {
            Operation::Unary(unary) => unary.apply(operands[0], to),
            Operation::Binary(binary) => binary.apply(operands[0], operands[1], to).ok_or(Stop::DivisionByZero)?,
            Operation::Compare(comparison) => comparison.apply(operands[0], operands[1], from).into(),
            Operation::Resize(resize) => resize.apply(operands[0], from, to),
            Operation::FloatUnary(unary) => unary.apply(operands[0], to),
            Operation::FloatBinary(binary) => binary.apply(operands[0], operands[1], to),
            Operation::FloatCompare(comparison) => comparison.apply(operands[0], operands[1], from).into(),
            Operation::FloatConvert(conversion) => conversion.apply(operands[0], from, to),
            Operation::Select => operands[if operands[0] != 0 { 1 } else { 2 }],
            Operation::Load(access) => self.load(access, operands[0] as u64, to)?,
            Operation::Result(index) => {
                let outputs = frame.outputs.get(&sources[0]);
                outputs.and_then(|outputs| outputs.get(*index as usize).copied()).unwrap_or(UNSET)
            }
            Operation::Allocate(alignment) => self.memory.push(operands[0] as u64, *alignment)?.into(),
            Operation::StackPointer => self.memory.stack().into(),
            Operation::VariadicArgument(parameter) => self.variadic_argument(parameter, operands[0] as u64)?,
            Operation::Call(call) => return self.call_from(frame, value, call, &operands),
            Operation::LongJump => return self.long_jump(frame, operands[0] as u64, operands[1]),
            Operation::Assembly(assembly) => {
                return empty_assembly(assembly, &operands).map(|outputs| frame.receive(value, outputs));
            }
            _ => self.effect(frame, value, &operands).map(|()| 0)?,
        };
        frame.finish(value, bits);
        Ok(())
    }

    /// Runs an instruction whose result, if it has one, is zero.
    fn effect(&mut self, frame: &mut Frame, value: Value, operands: &[u128]) -> Result<(), Stop> {
        let Instruction { operation, operands: sources, .. } = &frame.function.values[value];
        let address = operands.first().map_or(0, |&first| first as u64);
        match operation {
            Operation::Store(access) => {
                self.store(access, address, frame.function.type_of(sources[1]).width(), operands[1])
            }
            Operation::Copy(access) => self.copy(access, address, operands[1] as u64, operands[2] as u64),
            Operation::Fill(access) => {
                check_alignment(access, address)?;
                self.memory.write(address, operands[2] as u64).map(|units| units.fill(operands[1] as u32))
            }
            Operation::EnterCritical | Operation::LeaveCritical => Ok(()),
            Operation::SetStackPointer => self.memory.release(address),
            Operation::VariadicStart => self.memory.store(address, self.module.layout.pointer, frame.variadic.into()),
            Operation::SetJump => self.set_jump(frame, value, address),
            other => invalid(&format!("`{}` cannot be interpreted", other.name())),
        }
    }

    fn is_ours(&self, access: &Access, address: u64) -> Result<bool, Stop> {
        check_alignment(access, address).map(|()| access.space == Space::default() && self.memory.contains(address))
    }

    fn load(&mut self, access: &Access, address: u64, width: Width) -> Result<u128, Stop> {
        if self.is_ours(access, address)? { self.memory.load(address, width) } else { self.host.load(address, width) }
    }

    fn store(&mut self, access: &Access, address: u64, width: Width, bits: u128) -> Result<(), Stop> {
        if self.is_ours(access, address)? {
            self.memory.store(address, width, bits)
        } else {
            self.host.store(address, width, bits)
        }
    }

    fn copy(&mut self, access: &Access, destination: u64, source: u64, size: u64) -> Result<(), Stop> {
        check_alignment(access, destination | source)?;
        if (1..size).contains(&destination.abs_diff(source)) {
            return invalid("the two sides of a copy overlap");
        }
        self.memory.copy(destination, source, size)
    }

    fn target(&self, frame: &Frame, terminator: &Terminator) -> Result<Block, Stop> {
        let chooser = terminator.operands().first().map_or(Ok(0), |&operand| self.operand(frame, operand))?;
        let target = match terminator {
            Terminator::Jump(target) => Some(target),
            Terminator::Branch { then, otherwise, .. } => Some(if chooser != 0 { then } else { otherwise }),
            Terminator::Switch { cases, otherwise, .. } => {
                Some(cases.iter().find(|&&(case, _)| case == chooser).map_or(otherwise, |(_, target)| target))
            }
            Terminator::Table { targets, .. } => targets.get(chooser as usize),
            Terminator::Indirect { targets, .. } => {
                let symbol = self.code_at(chooser)?;
                let label = frame.function.labels.iter().find(|&&(label, _)| label == symbol);
                label.map(|(_, block)| block).filter(|block| targets.contains(block))
            }
            Terminator::Return(_) | Terminator::Unreachable => return invalid("`unreachable` is reached"),
        };
        target.map_or_else(|| invalid("a jump is to none of its targets"), |&target| Ok(target))
    }

    /// All the phis of a block read their operands before any takes its value.
    fn jump(&self, frame: &mut Frame, target: Block) -> Result<(), Stop> {
        let function = frame.function;
        let sources: Operands = function.phis(target).filter_map(|phi| function.incoming(phi, frame.block)).collect();
        let incoming = self.operands(frame, &sources)?;
        (frame.block, frame.position) = (target, 0);
        function.phis(target).zip(incoming).for_each(|(phi, bits)| frame.finish(phi, bits));
        Ok(())
    }
}

fn check_alignment(access: &Access, address: u64) -> Result<(), Stop> {
    match address & u64::from(access.alignment - 1) {
        0 => Ok(()),
        _ => invalid(&format!("an access claims an alignment of {} that its address lacks", access.alignment)),
    }
}

/// Assembly with no text is a barrier to the optimizer, and passes its tied operands through.
fn empty_assembly(assembly: &Assembly, inputs: &[u128]) -> Result<Vec<u128>, Stop> {
    if !assembly.template.iter().all(|piece| matches!(piece, TemplatePiece::Text(text) if text.trim().is_empty())) {
        return invalid("assembly cannot be interpreted");
    }
    let tied = |output| assembly.inputs.iter().position(|input| *input == Constraint::Tied(output));
    Ok((0..assembly.outputs.len()).map(|output| tied(output).map_or(UNSET, |input| inputs[input])).collect())
}
