//! Tells the runtime where the board's ports are.
//!
//! C has pointers only into data memory. A port in another is given the address of an undefined symbol, and the
//! accesses to that symbol are then moved to where the port is.

use isacc_cpu::Cpu;
use isacc_emu::Port;
use isacc_ir::{Definition, Module, Operation, Space};

use crate::CompileOptions;

fn stand_in(port: &Port) -> String {
    format!("{}port", port.kind.macro_name())
}

pub(super) fn define(cpu: &Cpu, ports: &[Port], compile: &mut CompileOptions) {
    for port in ports {
        let address = if port.memory == cpu.data {
            format!("{:#x}", port.address)
        } else {
            compile.prelude += &format!("extern __ISACC_WORD_TYPE__ {};\n", stand_in(port));
            format!("&{}", stand_in(port))
        };
        compile.define(&format!("{}={address}", port.kind.macro_name()));
    }
}

pub(super) fn redirect(cpu: &Cpu, ports: &[Port], module: &mut Module) {
    for port in ports.iter().filter(|port| port.memory != cpu.data) {
        let (Some(symbol), Ok(number)) = (module.find(&stand_in(port)), u8::try_from(port.memory.as_u32() + 1)) else {
            continue;
        };
        let (space, pointer) = (Space(number), module.layout.pointer_type());
        for definition in module.symbols.values_mut().map(|symbol| &mut symbol.definition) {
            let Definition::Function(function) = definition else { continue };
            let is_port = |&address: &_| function.values[address].operation == Operation::Symbol(symbol);
            let users =
                function.values.iter().filter(|(_, instruction)| instruction.operands.first().is_some_and(is_port));
            for user in Vec::from_iter(users.map(|(user, _)| user)) {
                let address = function.constant(pointer, port.address.into());
                let instruction = &mut function.values[user];
                if let Operation::Load(access) | Operation::Store(access) = &mut instruction.operation {
                    (access.space, instruction.operands[0]) = (space, address);
                }
            }
        }
    }
}
