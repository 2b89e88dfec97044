//! What the runtime is told of Linux on this CPU. `runtime/README.md` lists the macros.

use isacc_cpu::{Board, Cpu, RegisterId, ThreadSetter};

/// Assembly text as the template of an `asm` statement, without its quotes.
fn template(text: &str) -> String {
    text.replace('%', "%%").replace('\\', "\\\\").replace('"', "\\\"")
}

/// Each is a definition as `-D` takes it.
pub(super) fn runtime_macros(cpu: &Cpu, board: &Board) -> Vec<String> {
    let Some(linux) = cpu.linux.as_ref().filter(|_| board.is_process) else { return Vec::new() };
    let name = |register: RegisterId| &cpu.registers[register].name;
    let inputs = linux
        .arguments
        .iter()
        .zip('a'..)
        .map(|(&register, operand)| format!(", \"{{{}}}\"({operand})", name(register)));
    let clobbers = linux.clobbers.iter().map(|&register| format!(", \"{}\"", name(register)));
    let mut macros = vec![format!(
        "__ISACC_SYSTEM_CALL__(result,number,a,b,c,d,e,f)=__asm__ volatile(\"{}\" : \"={{{}}}\"(result) : \"{{{}}}\"(number){} : \"memory\"{})",
        template(&linux.instruction),
        name(linux.result),
        name(linux.number),
        String::from_iter(inputs),
        String::from_iter(clobbers),
    )];
    macros.extend(linux.calls.iter().map(|(name, number)| format!("__NR_{name}={number}")));
    macros.extend(linux.thread.iter().map(|thread| {
        let statement = match &thread.setter {
            ThreadSetter::Assembly(around) => {
                let text = Vec::from_iter(around.iter().map(|text| template(text))).join("%0");
                format!("__asm__ volatile(\"{text}\" : : \"r\"(value) : \"memory\")")
            }
            ThreadSetter::Call(numbers) => {
                format!("CALL_NUMBER({}value)", String::from_iter(numbers.iter().map(|number| format!("{number}, "))))
            }
        };
        format!("__ISACC_SET_THREAD__(value)={statement}")
    }));
    macros.extend(
        linux.thread.iter().filter(|thread| thread.gap.is_none()).map(|_| "__ISACC_THREAD_LOCALS_BELOW__".into()),
    );
    macros
}
