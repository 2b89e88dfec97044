//! The tables of a manual: state, the ABI, interrupts and boards.

use isacc_cpu::{
    Abi, Board, Cpu, Device, FloatAbi, Interrupts, Narrow, Overflow, Range, RegisterId, Role, SettingValue,
};
use itertools::Itertools;

use super::{code_block, escape, prose};
use crate::facts::hexadecimal;
use crate::notation::Notation;

/// A table of plain text. Columns that no row fills are left out.
fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = rows.into_iter().collect_vec();
    let columns = (0..N).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect_vec();
    let row = |row: &[String; N]| {
        format!(
            r#"<tr class="entry">{}</tr>"#,
            columns.iter().map(|&column| format!("<td>{}</td>", escape(&row[column]))).join("")
        )
    };
    let heads = columns.iter().map(|&column| format!("<th>{}</th>", heads[column])).join("");
    format!(
        r#"<div class="table"><table><thead><tr>{heads}</tr></thead><tbody>{}</tbody></table></div>"#,
        rows.iter().map(row).join("")
    )
}

/// A table of named rules, without the empty ones.
fn rules<const N: usize>(rows: [(&str, String); N]) -> String {
    table(["What", "Rule"], rows.into_iter().filter(|row| !row.1.is_empty()).map(|(what, rule)| [what.into(), rule]))
}

fn names(cpu: &Cpu, registers: &[RegisterId]) -> String {
    registers.iter().map(|&register| &cpu.registers[register].name).join(", ")
}

fn purpose(abi: &Abi, register: RegisterId) -> Vec<String> {
    let numbered = |list: &[RegisterId], what: &str| {
        list.iter().position(|&one| one == register).map(|index| format!("{what} {}", index + 1))
    };
    let roles = [
        (abi.stack.pointer.contains(&register), "stack pointer"),
        (abi.link == Some(register), "return address"),
        (abi.frame == Some(register), "frame pointer"),
        (abi.status == Some(register), "status"),
        (abi.result_address == Some(register), "address of a large result"),
        (abi.preserved.contains(&register), "preserved"),
        (abi.reserved.contains(&register), "reserved"),
    ];
    let fixed = abi.fixed.iter().filter(|fixed| fixed.0 == register).map(|fixed| format!("kept at {}", fixed.1));
    let places = numbered(&abi.arguments, "argument").into_iter().chain(numbered(&abi.results, "result"));
    places.chain(roles.into_iter().filter(|role| role.0).map(|role| role.1.to_owned())).chain(fixed).collect()
}

fn remarks(cpu: &Cpu, id: RegisterId) -> String {
    let register = &cpu.registers[id];
    let nature = match register.role {
        Role::Plain => (register.reset != 0).then(|| format!("{:#X} at reset", register.reset)),
        Role::Constant(value) => Some(format!("always {value}")),
        Role::Counter { from_next, offset } => {
            Some(format!("the program counter; reads as {} + {offset}", if from_next { "next" } else { "pc" }))
        }
        Role::InMemory(_) => Some("in memory".into()),
    };
    nature.into_iter().chain(cpu.abi.iter().flat_map(|abi| purpose(abi, id))).join(", ")
}

pub fn registers(cpu: &Cpu) -> String {
    let mut text = String::new();
    for file in cpu.files.values() {
        let rows =
            file.members.iter().map(|member| (member, member.names.len(), remarks(cpu, member.register))).collect_vec();
        let row = |run: &[(&isacc_cpu::Member, usize, String)]| {
            let ends = [run[0].0, run[run.len() - 1].0];
            let names = (0..run[0].1)
                .map(|index| ends.iter().map(|member| &member.names[index]).dedup().join(" – "))
                .join(", ");
            [ends.iter().map(|member| member.number).dedup().join("–"), names, run[0].2.clone()]
        };
        let stem = |member: &isacc_cpu::Member| {
            member.names.iter().map(|name| name.replace(|digit: char| digit.is_ascii_digit(), "")).collect_vec()
        };
        let runs = rows.chunk_by(|a, b| a.2 == b.2 && a.0.number + 1 == b.0.number && stem(a.0) == stem(b.0));
        let width = file.members.first().map_or(0, |member| cpu.registers[member.register].width);
        text += &format!(
            "<h3>{} <small>in registers of {width} bits</small></h3>{}",
            escape(&file.name),
            table(["Number", "Names", "Use"], runs.map(row))
        );
    }
    let loose = cpu.registers.iter().filter(|&(id, _)| cpu.files.values().all(|file| file.number_of(id).is_none()));
    let loose =
        loose.map(|(id, register)| [register.name.clone(), register.width.to_string(), remarks(cpu, id)]).collect_vec();
    if !loose.is_empty() {
        text += &format!("<h3>Flags and other state</h3>{}", table(["Name", "Bits", "Use"], loose));
    }
    text
}

pub fn memories(cpu: &Cpu) -> String {
    let row = |(id, memory): (_, &isacc_cpu::Memory)| {
        let holds = [(id == cpu.code, "code"), (id == cpu.data, "data")]
            .into_iter()
            .filter(|one| one.0)
            .map(|one| one.1)
            .join(" and ");
        let alignment = if memory.aligned { "required" } else { "any" };
        [memory.name.clone(), holds, memory.unit.to_string(), memory.address.to_string(), alignment.into()]
    };
    table(["Memory", "Holds", "Bits at an address", "Bits in an address", "Alignment"], cpu.memories.iter().map(row))
}

fn stack(cpu: &Cpu, Abi { stack, .. }: &Abi) -> String {
    let direction = if stack.grows_up { "up" } else { "down" };
    let top = if (stack.bias == 0) == stack.grows_up { "free" } else { "used" };
    format!(
        "{} points at a {top} word; it grows {direction}, aligned to {}",
        names(cpu, &stack.pointer),
        stack.alignment
    )
}

pub fn abi(cpu: &Cpu, abi: &Abi) -> String {
    let names = |list: &[RegisterId]| names(cpu, list);
    let types = &abi.types;
    let overflow = match abi.overflow {
        Overflow::Whole => "goes on the stack; later ones may still take registers",
        Overflow::Closed => "goes on the stack, with all later ones",
        Overflow::Split => "takes the registers that are left, and continues on the stack",
    };
    let narrow = match abi.narrow {
        Narrow::Garbage => "have garbage in their upper bits",
        Narrow::Promoted => "are extended to an int, but nobody relies on that",
        Narrow::Extended => "are extended to a word",
        Narrow::Signed => "are extended to a word; those as wide as an int always by their sign",
    };
    let floats = |list: fn(&FloatAbi) -> &[RegisterId]| abi.floats.iter().map(|floats| names(list(floats))).join("");
    let large = if abi.references_large_aggregates { "passed by address" } else { "copied to the stack" };
    let widths = [
        ("short", types.short),
        ("int", types.int),
        ("long", types.long),
        ("long long", types.long_long),
        ("pointer", types.pointer),
        ("function pointer", types.code_pointer),
        ("double", types.double),
    ];
    let rows = [
        ("Arguments", names(&abi.arguments)),
        ("Results", names(&abi.results)),
        ("Preserved across calls", names(&abi.preserved)),
        ("Float arguments", floats(|floats| &floats.arguments)),
        ("Float results", floats(|floats| &floats.results)),
        ("Preserved floats", floats(|floats| &floats.preserved)),
        ("Reserved", names(&abi.reserved)),
        ("Return address", abi.link.map_or_else(|| "on a stack".into(), |link| names(&[link]))),
        ("Stack", stack(cpu, abi)),
        ("An argument that does not fit", overflow.into()),
        ("Narrow values", narrow.into()),
        ("Aggregates", format!("in registers up to {} words; larger ones are {large}", abi.aggregate_words)),
        (
            "char",
            format!("{} bits, {}", cpu.data_memory().unit, if types.char_is_signed { "signed" } else { "unsigned" }),
        ),
        ("Bits in other types", widths.iter().map(|(name, width)| format!("{name} {width}")).join(", ")),
        ("Greatest alignment", types.largest_alignment.to_string()),
        ("Macros", abi.defines.iter().map(|define| &define.0).join(", ")),
    ];
    rules(rows)
}

pub fn interrupts(cpu: &Cpu, interrupts: &Interrupts) -> String {
    let notation = Notation { cpu, operands: &[] };
    let rows = [
        ("Taken when", notation.value(&interrupts.enabled)),
        ("Cycles", interrupts.cycles.to_string()),
        ("Destroys", names(cpu, &interrupts.destroys)),
        ("A handler ends with", interrupts.finish.clone().unwrap_or_default()),
    ];
    let rows = rules(rows);
    format!(r#"{rows}<div class="entry"><p>On entry:</p>{}</div>"#, code_block(&notation.effect(&interrupts.entry)))
}

/// Its kind, and the settings that are not lists.
fn device_text(device: &Device) -> String {
    let value = |value: &SettingValue| match value {
        SettingValue::Number(number) => number.to_string(),
        SettingValue::Text(text) => text.clone(),
    };
    let brief = device.settings.iter().filter(|setting| setting.values.len() < 2);
    let settings =
        brief.map(|setting| format!("; {} {}", setting.name, setting.values.iter().map(value).join(""))).join("");
    format!("{}{settings}", device.kind)
}

pub fn board(cpu: &Cpu, board: &Board) -> String {
    let regions = board.regions.iter().map(|region| {
        let kind = if !region.writable {
            "ROM"
        } else if region.blank {
            "RAM, which no image fills"
        } else {
            "RAM"
        };
        (region.range, kind.to_owned())
    });
    let reserved = board.reserved.iter().map(|&range| (range, "reserved".to_owned()));
    let ranges = isacc_emu::device_ranges(cpu, board).unwrap_or_default();
    let devices = board.devices.iter().map(|device| {
        let range = ranges.iter().find(|range| range.memory == device.memory && Some(range.start) == device.address);
        (range.copied().unwrap_or(Range { memory: device.memory, start: 0, size: 0 }), device_text(device))
    });
    let row = |(range, what): (Range, String)| {
        let memory = &cpu.memories[range.memory];
        let ends = [range.start, range.start.wrapping_add(range.size).wrapping_sub(1)].into_iter().dedup();
        let addresses = ends
            .filter(|_| range.size > 0)
            .map(|address| hexadecimal(address, memory.address).to_uppercase())
            .join(" – ");
        let size = if range.size > 0 && range.size % 1024 == 0 {
            format!("{}K", range.size / 1024)
        } else {
            range.size.to_string()
        };
        [if cpu.memories.len() > 1 { memory.name.clone() } else { String::new() }, addresses, size, what]
    };
    let rows = regions.chain(reserved).chain(devices).sorted_by_key(|(range, _)| (range.memory, range.start)).map(row);
    let (name, map) = (escape(&board.name), table(["Memory", "Addresses", "Units", "What"], rows));
    format!("<h3>{name} <small>starts at {:#X}</small></h3>{}{map}", board.reset, prose(&board.documentation))
}
