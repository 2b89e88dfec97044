//! `objdump`: lists headers, symbols, relocations, contents and instructions.

use std::fmt::Write;

use isacc_cpu::{Cpu, DialectId};
use isacc_object::elf::{self, File};
use isacc_object::{Binding, Object, Program, SectionKind, SymbolKind};
use isacc_source::Span;

use super::flags::{Argument, OPERAND};
use super::objcopy::raw_program;
use super::view::{Home, SectionView, SymbolView, View, digits};
use super::{Listed, Run, Tool, has, last_number, values};
use crate::cli::files;
use crate::cli::session::{Failure, Outcome};

const BYTES_IN_LINE: usize = 16;

pub const TOOL: Tool = Tool {
    name: "objdump",
    operands: "[FILE...]",
    flags: &[
        ("d|disassemble|S|source", "Disassemble code"),
        ("D|disassemble-all", "Disassemble everything in code memory"),
        ("f|file-headers", "Print the file's header"),
        ("h|section-headers|headers", "List sections"),
        ("t|syms", "List symbols"),
        ("r|reloc", "List relocations"),
        ("x|all-headers", "The same as -f -h -t -r"),
        ("s|full-contents", "Print the contents of sections"),
        ("j|section=NAME", "Only this section"),
        ("b=binary", "The files are raw images"),
        ("adjust-vma=ADDRESS", "The address of a raw image"),
        ("C|demangle|l|line-numbers|w|wide|z|disassemble-zeroes|no-show-raw-insn|show-raw-insn", "Ignored"),
        ("dialect=NAME", "Write instructions in this dialect"),
        ("M|disassembler-options=TEXT", "The same, if it names a dialect"),
        ("m|architecture=TEXT", "Ignored"),
    ],
    run,
};

fn run(run: &mut Run, arguments: &[Argument]) -> Outcome {
    let toolchain = run.toolchain()?;
    let cpu = toolchain.cpu();
    if !["d", "D", "f", "h", "t", "r", "x", "s"].iter().any(|name| has(arguments, name)) {
        return Err(Failure::usage("`objdump` needs at least one of -d, -D, -f, -h, -r, -s, -t and -x"));
    }
    let dialect = match values(arguments, "dialect").next_back() {
        Some(name) => isacc_asm::dialect_named(cpu, name, Span::NONE)?,
        None => values(arguments, "M").flat_map(|text| text.split(',')).find_map(|name| cpu.dialects.named(name)),
    };
    if values(arguments, "b").next_back() != Some("binary") {
        return run.list_files(cpu, arguments, |listed| dump(cpu, listed, arguments, dialect));
    }
    let address = last_number(arguments, "adjust-vma")?.unwrap_or(0);
    for name in values(arguments, OPERAND) {
        let file = File::Program(raw_program(cpu, name, files::read(name.as_ref())?, address)?);
        run.output += &dump(cpu, &Listed { name, archive: None, bytes: &[], file }, arguments, dialect);
    }
    Ok(())
}

fn dump(cpu: &Cpu, listed: &Listed, arguments: &[Argument], dialect: Option<DialectId>) -> String {
    let flag = |name| has(arguments, name);
    let is_chosen = |section: &str| !flag("j") || values(arguments, "j").any(|name| name == section);
    let view = View::new(cpu, &listed.file);
    let format = if listed.bytes.is_empty() { "binary" } else { &cpu.elf.name };
    let mut dump = Dump { cpu, width: digits(cpu), text: format!("\n{}:     file format {format}\n", listed.name) };
    if flag("f") || flag("x") {
        dump.file_header(&listed.file);
    }
    dump.line(format_args!(""));
    if flag("h") || flag("x") {
        dump.section_headers(&view, listed.bytes, is_chosen);
    }
    if flag("t") || flag("x") {
        dump.line(format_args!("SYMBOL TABLE:"));
        view.symbols.iter().for_each(|symbol| dump.symbol(&view, symbol));
        dump.line(format_args!("{}\n", if view.symbols.is_empty() { "no symbols\n" } else { "" }));
    }
    let disassembles = flag("d") || flag("D");
    if let File::Object(object) = &listed.file
        && (flag("r") || flag("x"))
        && !disassembles
    {
        dump.relocations(object, is_chosen);
    }
    for section in
        view.sections.iter().filter(|section| flag("s") && is_chosen(section.name) && !section.bytes.is_empty())
    {
        dump.contents(section);
    }
    if disassembles {
        let is_shown = |name: &str, kind: SectionKind| {
            let is_asked = kind == SectionKind::Code || flag("D") || flag("j");
            is_asked && is_chosen(name) && kind != SectionKind::Zeroed && kind.memory(cpu) == cpu.code
        };
        dump.text += &disassemble(cpu, listed.file.clone(), dialect, is_shown);
    }
    dump.text
}

/// The disassembler shows what is code, so the sections are marked to say which are wanted.
fn disassemble(
    cpu: &Cpu,
    file: File,
    dialect: Option<DialectId>,
    is_shown: impl Fn(&str, SectionKind) -> bool,
) -> String {
    let mark = |name: &str, kind: &mut SectionKind| match *kind {
        old if is_shown(name, old) => *kind = SectionKind::Code,
        SectionKind::Code => *kind = SectionKind::Unloaded,
        _ => {}
    };
    match file {
        File::Object(mut object) => {
            object.sections.values_mut().for_each(|section| mark(&section.name, &mut section.kind));
            isacc_asm::disassemble_object(cpu, &object, dialect)
        }
        File::Program(mut program) => {
            program.sections.iter_mut().for_each(|section| mark(&section.name, &mut section.kind));
            isacc_asm::disassemble_program(cpu, &program, dialect)
        }
    }
}

struct Dump<'a> {
    cpu: &'a Cpu,
    /// Of an address.
    width: usize,
    text: String,
}

impl Dump<'_> {
    fn line(&mut self, line: std::fmt::Arguments) {
        let _ = writeln!(self.text, "{line}");
    }

    fn file_header(&mut self, file: &File) {
        let (kind, entry) = match file {
            File::Object(_) => ("HAS_RELOC", 0),
            File::Program(Program { entry, .. }) => ("EXEC_P", *entry),
        };
        let (cpu, width) = (self.cpu, self.width);
        self.line(format_args!(
            "architecture: {}, flags {:#010x}:\n{kind}\nstart address 0x{entry:0width$x}",
            cpu.name, cpu.elf.flags
        ));
    }

    fn section_headers(&mut self, view: &View, bytes: &[u8], is_chosen: impl Fn(&str) -> bool) {
        let width = self.width;
        self.line(format_args!(
            "Sections:\nIdx Name          Size      {:width$}  {:width$}  File off  Algn",
            "VMA", "LMA"
        ));
        let mut offsets = elf::section_offsets(bytes).into_iter();
        for (index, section) in view.sections.iter().enumerate() {
            let SectionView { name, size, address, load_address, .. } = *section;
            let offset = offsets.find(|(known, _)| known == name).map_or(0, |(_, offset)| offset);
            let relocations = if section.has_relocations { ", RELOC" } else { "" };
            let flags = match section.kind {
                SectionKind::Code => format!("CONTENTS, ALLOC, LOAD{relocations}, READONLY, CODE"),
                SectionKind::ReadOnly => format!("CONTENTS, ALLOC, LOAD{relocations}, READONLY, DATA"),
                SectionKind::Data => format!("CONTENTS, ALLOC, LOAD{relocations}, DATA"),
                SectionKind::Zeroed => "ALLOC".into(),
                SectionKind::Unloaded => format!("CONTENTS{relocations}, READONLY"),
            };
            if is_chosen(name) {
                let (place, power) =
                    (format!("{address:0width$x}  {load_address:0width$x}"), section.alignment.trailing_zeros());
                self.line(format_args!(
                    "{index:3} {name:13} {size:08x}  {place}  {offset:08x}  2**{power}\n{:18}{flags}",
                    ""
                ));
            }
        }
    }

    fn symbol(&mut self, view: &View, symbol: &SymbolView) {
        let (section, size) = match symbol.home {
            Home::Undefined => ("*UND*", 0),
            Home::Absolute => ("*ABS*", symbol.size),
            Home::Common { alignment } => ("*COM*", alignment),
            Home::Section(index) => (view.sections[index].name, symbol.size),
        };
        let binding = match (symbol.binding, symbol.home) {
            (Binding::Weak, _) => " w",
            (Binding::Local, _) => "l ",
            (Binding::Global, Home::Undefined | Home::Common { .. }) => "  ",
            (Binding::Global, _) => "g ",
        };
        let kind = match symbol.kind {
            SymbolKind::Unknown => "  ",
            SymbolKind::Function => " F",
            SymbolKind::Data => " O",
            SymbolKind::Section => "d ",
            SymbolKind::File => "df",
        };
        let (width, value, name) = (self.width, symbol.value, symbol.name);
        self.line(format_args!("{value:0width$x} {binding}   {kind} {section}\t{size:0width$x} {name}"));
    }

    fn relocations(&mut self, object: &Object, is_chosen: impl Fn(&str) -> bool) {
        let width = self.width;
        for section in
            object.sections.values().filter(|section| is_chosen(&section.name) && !section.relocations.is_empty())
        {
            self.line(format_args!(
                "RELOCATION RECORDS FOR [{}]:\n{:width$} TYPE              VALUE",
                section.name, "OFFSET"
            ));
            for (relocation, kind) in section.relocations.iter().zip(elf::relocation_names(self.cpu, section)) {
                let addend = match relocation.addend {
                    0 => String::new(),
                    addend => format!("{}0x{:0width$x}", if addend < 0 { '-' } else { '+' }, addend.unsigned_abs()),
                };
                let symbol = &object.symbols[relocation.symbol].name;
                self.line(format_args!("{:0width$x} {kind:16}  {symbol}{addend}", relocation.offset));
            }
            self.line(format_args!("\n"));
        }
    }

    fn contents(&mut self, section: &SectionView) {
        self.line(format_args!("Contents of section {}:", section.name));
        let unit = self.cpu.memories[section.kind.memory(self.cpu)].bytes_per_unit();
        let width = format!("{:04x}", section.address.wrapping_add(section.size - 1)).len();
        let (units, group) = (BYTES_IN_LINE / unit, if unit == 1 { 4 } else { unit });
        for (index, bytes) in section.bytes.chunks(units * unit).enumerate() {
            let groups: Vec<String> =
                bytes.chunks(group).map(|bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect()).collect();
            let text: String =
                bytes.iter().map(|&byte| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '.' }).collect();
            let (address, columns) =
                (section.address.wrapping_add((index * units) as u64), units * unit / group * (2 * group + 1));
            self.line(format_args!(" {address:0width$x} {:columns$} {text:BYTES_IN_LINE$}", groups.join(" ")));
        }
    }
}
