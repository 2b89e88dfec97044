//! Names, sections and data as the GNU dialect writes them.

use std::borrow::Cow;
use std::fmt::Write;

use isacc_cpu::{Cpu, SyntaxPiece};
use isacc_object::SectionKind;
use rustc_hash::FxHashSet;

use crate::cursor::{is_name, is_name_start, is_word};

pub struct Speller {
    /// Registers, and the words of operand syntax, in lower case.
    reserved: FxHashSet<String>,
    /// What goes before a type, as in `@function`.
    pub sigil: char,
}

impl Speller {
    pub fn new(cpu: &Cpu) -> Speller {
        let registers = cpu.files.values().flat_map(|file| &file.members).flat_map(|member| &member.names);
        let mut reserved: FxHashSet<String> = registers.map(|name| name.to_ascii_lowercase()).collect();
        let lines = cpu.spellings.iter().map(|&spelling| (cpu.syntax_of(spelling).0, 1));
        let alternatives =
            cpu.forms.values().flat_map(|form| &form.alternatives).map(|&id| (&cpu.rules[id].syntax[..], 0));
        for (syntax, mnemonics) in lines.chain(alternatives) {
            let texts =
                syntax.iter().filter_map(|piece| if let SyntaxPiece::Text(text) = piece { Some(text) } else { None });
            let words = texts.flat_map(|text| text.split(|letter: char| !is_word(letter as u8)));
            reserved.extend(words.skip(mnemonics).map(str::to_ascii_lowercase));
        }
        Speller { reserved, sigil: if cpu.syntax.comments.iter().any(|mark| mark == "@") { '%' } else { '@' } }
    }

    pub fn is_reserved(&self, name: &str) -> bool {
        self.reserved.contains(&name.to_ascii_lowercase())
    }

    /// A symbol's name, in quotes if it could be read as anything else.
    pub fn name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let is_plain = name.bytes().next().is_some_and(is_name_start) && name.bytes().all(is_name);
        if is_plain && !self.is_reserved(name) { name.into() } else { format!("\"{name}\"").into() }
    }

    pub fn section(&self, name: &str, kind: SectionKind) -> String {
        let (flags, content) = match kind {
            SectionKind::Code => ("ax", "progbits"),
            SectionKind::ReadOnly => ("a", "progbits"),
            SectionKind::Data => ("aw", "progbits"),
            SectionKind::Zeroed => ("aw", "nobits"),
            SectionKind::Unloaded => ("", "progbits"),
        };
        format!(".section {},\"{flags}\",{}{content}", self.name(name), self.sigil)
    }
}

/// The lines that start a file of assembly.
pub fn preamble(cpu: &Cpu) -> String {
    cpu.syntax.preamble.iter().map(|line| format!("\t{line}\n")).collect()
}

/// The directive for integers of this many units.
pub fn integer_directive(length: u64) -> String {
    if length == 1 { ".byte".to_owned() } else { format!(".{length}byte") }
}

pub fn is_text(units: &[u64]) -> bool {
    let letters = units.iter().filter(|unit| matches!(unit, 0x20..0x7F | 9 | 10)).count();
    units.iter().all(|&unit| unit < 256) && 4 * letters >= 3 * units.len()
}

/// Units as lines of directives: strings where they look like text.
pub fn write_units(units: &[u64], text: &mut String) {
    let is_text = is_text(units);
    for row in units.chunks(if is_text { 64 } else { 16 }) {
        if is_text {
            let _ = writeln!(text, "\t.ascii \"{}\"", escaped(row.iter().map(|&unit| unit as u8)));
        } else {
            let _ = writeln!(text, "\t.byte {}", row.iter().map(u64::to_string).collect::<Vec<_>>().join(", "));
        }
    }
}

/// Bytes as the inside of a string.
pub fn escaped(bytes: impl Iterator<Item = u8>) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\t' => byte.escape_ascii().to_string(),
        0x20..0x7F => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    bytes.map(escape).collect()
}

/// A name with a distance from it, such as `table+8`.
pub fn displaced(name: &str, distance: i128) -> String {
    if distance == 0 { name.to_owned() } else { format!("{name}{distance:+}") }
}

/// Units in hexadecimal, in the order of their addresses.
pub fn hexadecimal(units: &[u64], width: u32) -> String {
    let digits = width.div_ceil(4) as usize;
    units.iter().map(|unit| format!("{unit:0digits$x}")).collect::<Vec<_>>().join(" ")
}

/// Units of code that are no instruction.
pub fn data_directive(cpu: &Cpu, units: &[u64]) -> String {
    if units.len() as u32 * cpu.code_memory().unit <= 64 {
        format!("{} {:#x}", integer_directive(units.len() as u64), cpu.join_units(cpu.code, units))
    } else {
        format!(".byte {}", units.iter().map(|unit| format!("{unit:#x}")).collect::<Vec<_>>().join(", "))
    }
}
