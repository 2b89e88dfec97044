//! `objcopy` and `strip`: turn programs into images and raw files into objects, and take things out of either.

use std::path::Path;

use isacc_cpu::Cpu;
use isacc_link::{Format, ImageOptions};
use isacc_object::elf::{self, File};
use isacc_object::{
    Archive, Binding, Location, Member, Object, PlacedSection, Program, Section, SectionKind, Symbol, SymbolKind,
};

use super::flags::{Argument, OPERAND};
use super::{Run, Tool, has, last_number, values};
use crate::cli::files;
use crate::cli::files::{Outputs, write};
use crate::cli::packaging::add_images;
use crate::cli::session::{Failure, Outcome};

pub const TOOL: Tool = Tool {
    name: "objcopy",
    operands: "INPUT [OUTPUT]",
    flags: &[
        ("O|output-target=FORMAT", "binary, ihex, verilog, memh, coe, mif, logisim, or the CPU's ELF"),
        ("I|input-target=FORMAT", "binary, or the CPU's ELF"),
        ("j|only-section=PATTERN", "Keep only these sections"),
        ("R|remove-section=PATTERN", "Remove these sections"),
        ("rename-section=OLD=NEW[,FLAGS]", "Rename a section; `readonly` and `code` change its kind"),
        ("S|strip-all", "Remove all symbols from a program"),
        ("g|strip-debug|strip-unneeded", "Remove debugging sections"),
        ("gap-fill=BYTE", "What lies between sections in an image"),
        ("pad-to=ADDRESS", "Extend an image up to this address"),
        ("change-addresses|adjust-vma=NUMBER", "Add this to every address"),
        ("width|verilog-data-width=BYTES", "The size of a word in an image"),
        ("lanes", "Write one image for each byte of the word"),
        ("B|binary-architecture=NAME", "Ignored"),
    ],
    run: |run, arguments| match values(arguments, OPERAND).collect::<Vec<_>>()[..] {
        [path] => copy(run, arguments, path, path),
        [input, output] => copy(run, arguments, input, output),
        _ => Err(Failure::usage("`objcopy` needs an input file and at most one output file")),
    },
};

pub const STRIP: Tool = Tool {
    name: "strip",
    operands: "FILE...",
    flags: &[
        ("S|s|strip-all|strip-unneeded", "Remove debugging sections, and all symbols from a program (the default)"),
        ("g|d|strip-debug", "Remove only debugging sections"),
        ("R|remove-section=PATTERN", "Remove these sections"),
        ("o=FILE", "Write here, not in place"),
    ],
    run: |run, arguments| {
        let mut flags = arguments.to_vec();
        flags.extend((!has(arguments, "g")).then(|| Argument { name: "S", value: String::new() }));
        values(arguments, OPERAND)
            .try_for_each(|path| copy(run, &flags, path, values(arguments, "o").next_back().unwrap_or(path)))
    },
};

/// The image format of this name; `None` for the CPU's ELF.
pub fn output_format(cpu: &Cpu, name: &str) -> Result<Option<Format>, String> {
    let format = Format::named(if name == "binary" { "bin" } else { name });
    if format.is_none() && name != cpu.elf.name && name != "elf" {
        let images = Format::NAMES.map(|known| known.0).join(", ");
        return Err(format!("`{name}` is not a format of `{}`; it has {}, {images}", cpu.name, cpu.elf.name));
    }
    Ok(format)
}

fn copy(run: &mut Run, arguments: &[Argument], input: &str, output: &str) -> Outcome {
    let (bytes, output) = (files::read(input.as_ref())?, Path::new(output));
    let toolchain = run.toolchain()?;
    let cpu = toolchain.cpu();
    let [from, to] = ["I", "O"].map(|name| {
        values(arguments, name).next_back().map(|name| output_format(cpu, name)).transpose().map_err(Failure::Usage)
    });
    let (from, to) = (from?.flatten(), to?);
    let format = to.unwrap_or(from);
    if Archive::is_archive(&bytes) && from.or(format).is_none() {
        let mut archive = Archive::read(input, &bytes)?;
        for index in 0..archive.members.len() {
            let object = edit_object(archive.object(cpu, index)?.clone(), arguments)?;
            archive.members[index] =
                Member::new(archive.members[index].name.clone(), elf::write_object(cpu, &object)?)?;
        }
        return write(output, archive.write()?);
    }
    let file = match from {
        None => elf::read(cpu, input, &bytes)?,
        Some(Format::Binary) if format.is_some() => File::Program(raw_program(cpu, input, bytes, 0)?),
        Some(Format::Binary) => File::Object(raw_object(cpu, input, bytes)?),
        Some(_) => return Err(Failure::input("of the image formats, only `binary` can be read")),
    };
    let program = match file {
        File::Object(object) if format.is_none() => {
            return write(output, elf::write_object(cpu, &edit_object(object, arguments)?)?);
        }
        File::Object(object) => at_address_zero(cpu, edit_object(object, arguments)?)?,
        File::Program(program) => program,
    };
    let program = edit_program(program, arguments)?;
    let mut outputs = Outputs::default();
    match format {
        Some(format) => add_images(&mut outputs, output, cpu, &program, &image_options(format, arguments)?)?,
        None => outputs.add_executable(output, elf::write_program(cpu, &program)?)?,
    }
    outputs.commit()
}

fn image_options(format: Format, arguments: &[Argument]) -> Outcome<ImageOptions<'static>> {
    Ok(ImageOptions {
        width: last_number(arguments, "width")?.map(|bytes| u32::try_from(bytes).unwrap_or(u32::MAX).saturating_mul(8)),
        lanes: has(arguments, "lanes"),
        fill: last_number(arguments, "gap-fill")?.unwrap_or(0) as u8,
        end: last_number(arguments, "pad-to")?,
        ..ImageOptions::new(format)
    })
}

fn count_units(cpu: &Cpu, kind: SectionKind, name: &str, bytes: &[u8]) -> Outcome<u64> {
    let unit = cpu.memories[kind.memory(cpu)].bytes_per_unit();
    let whole = bytes.len().is_multiple_of(unit).then_some((bytes.len() / unit) as u64);
    whole.ok_or_else(|| Failure::input(format!("`{name}` is not a whole number of {unit}-byte words")))
}

/// A raw image of code memory.
pub fn raw_program(cpu: &Cpu, name: &str, bytes: Vec<u8>, address: u64) -> Outcome<Program> {
    let (kind, memory) = (SectionKind::Code, cpu.code);
    let size = count_units(cpu, kind, name, &bytes)?;
    let section = PlacedSection {
        name: ".data".into(),
        kind,
        memory,
        address: 0,
        load_address: 0,
        alignment: 1,
        size,
        bytes,
        lines: Vec::new(),
    };
    let mut program = Program { sections: vec![section], ..Program::default() };
    shift(&mut program, address).map(|()| program)
}

/// A file as data, between the symbols `_binary_NAME_start` and `_binary_NAME_end`.
fn raw_object(cpu: &Cpu, name: &str, bytes: Vec<u8>) -> Outcome<Object> {
    let (kind, mut object) = (SectionKind::Data, Object { name: name.into(), ..Object::default() });
    let size = count_units(cpu, kind, name, &bytes)?;
    let section = object.sections.push(Section {
        name: ".data".into(),
        kind,
        alignment: 1,
        size,
        bytes,
        relocations: Vec::new(),
        lines: Vec::new(),
    });
    let stem = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    for (suffix, location) in [
        ("start", Location::In(section, 0)),
        ("end", Location::In(section, size)),
        ("size", Location::Absolute(size as i64)),
    ] {
        let name = format!("_binary_{stem}_{suffix}");
        object.symbols.push(Symbol { name, binding: Binding::Global, kind: SymbolKind::Unknown, location, size: 0 });
    }
    Ok(object)
}

/// An image can be made of an object that has nothing left to link.
fn at_address_zero(cpu: &Cpu, object: Object) -> Outcome<Program> {
    let mut program = Program::default();
    for (_, Section { name, kind, alignment, size, bytes, relocations, lines }) in object.sections {
        if kind == SectionKind::Unloaded || bytes.is_empty() {
            continue;
        }
        let memory = kind.memory(cpu);
        if !relocations.is_empty() || program.sections.iter().any(|other| other.memory == memory) {
            return Err(Failure::input(format!(
                "`{}` has to be linked before it becomes an image: `{name}` needs addresses",
                object.name
            )));
        }
        program.sections.push(PlacedSection {
            name,
            kind,
            memory,
            address: 0,
            load_address: 0,
            alignment,
            size,
            bytes,
            lines,
        });
    }
    Ok(program)
}

fn is_kept(section: &str, arguments: &[Argument]) -> bool {
    let named = |flag| values(arguments, flag).any(|pattern| isacc_link::matches_wildcards(pattern, section));
    let stripped = section.starts_with(".debug") && (has(arguments, "S") || has(arguments, "g"));
    !stripped && !named("R") && (named("j") || !has(arguments, "j"))
}

fn rename(name: &mut String, kind: &mut SectionKind, arguments: &[Argument]) {
    if let Some(new) =
        values(arguments, "rename-section").find_map(|value| value.strip_prefix(&**name)?.strip_prefix('='))
    {
        let words: Vec<&str> = new.split(',').collect();
        let kinds = [("code", SectionKind::Code), ("readonly", SectionKind::ReadOnly)];
        let asked = kinds.into_iter().find(|(flag, _)| words[1..].contains(flag) && *kind != SectionKind::Zeroed);
        (*name, *kind) = (words[0].into(), asked.map_or(*kind, |(_, kind)| kind));
    }
}

fn edit_object(mut object: Object, arguments: &[Argument]) -> Outcome<Object> {
    object.retain_sections(|section| is_kept(&section.name, arguments)).map_err(Failure::input)?;
    object.sections.values_mut().for_each(|section| rename(&mut section.name, &mut section.kind, arguments));
    Ok(object)
}

fn edit_program(mut program: Program, arguments: &[Argument]) -> Outcome<Program> {
    program.retain_sections(|section| is_kept(&section.name, arguments));
    program.sections.iter_mut().for_each(|section| rename(&mut section.name, &mut section.kind, arguments));
    if has(arguments, "S") {
        program.symbols.clear();
    }
    shift(&mut program, last_number(arguments, "change-addresses")?.unwrap_or(0)).map(|()| program)
}

fn shift(program: &mut Program, distance: u64) -> Outcome {
    for section in program.sections.iter_mut().filter(|section| section.kind != SectionKind::Unloaded) {
        for address in [&mut section.address, &mut section.load_address] {
            *address = address.wrapping_add(distance);
            address
                .checked_add(section.size)
                .ok_or_else(|| Failure::input(format!("`{}` would run past the end of memory", section.name)))?;
        }
    }
    let addresses =
        program.symbols.iter_mut().filter(|symbol| symbol.section.is_some()).map(|symbol| &mut symbol.address);
    addresses.chain([&mut program.entry]).for_each(|address| *address = address.wrapping_add(distance));
    Ok(())
}
