//! A case is a file of parts, each after a line `--- NAME`, with its expected output beside it.
//!
//! `NAME.s` is an object and `LIBRARY.a/NAME.s` a member of an archive. `link.ld` is the script, and `test.cpu`
//! the description, by default that of riscv32. The lines of `options` are `board NAME`, `drop`, `map`,
//! `wrap SYMBOL`, `partial`, and `image FORMAT [WIDTH] [lanes]`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use isacc_cpu::Cpu;
use isacc_link::{Failure, Format, ImageOptions, Input, Options, Script};
use isacc_object::{Archive, Binding, Member, Object, Program, elf};
use isacc_source::{Diagnostics, MemoryLoader, Sources};

/// Damage can ask for a great deal of padding.
const LONGEST_DESCRIBED: usize = 1 << 16;

pub struct Case {
    pub path: PathBuf,
    pub parts: Vec<(String, String)>,
    pub sources: Sources,
    pub cpu: Cpu,
}

pub enum Owned {
    Object(Object),
    Archive(Archive),
}

impl Owned {
    fn as_input(&self) -> Input<'_> {
        match self {
            Owned::Object(object) => Input::Object(object),
            Owned::Archive(archive) => Input::Archive(archive),
        }
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

impl Case {
    pub fn in_folder(folder: &str) -> Vec<Case> {
        let entries = fs::read_dir(root().join("tests/cases").join(folder)).unwrap();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "case"));
        paths.sort();
        assert!(!paths.is_empty());
        paths.into_iter().map(Case::read).collect()
    }

    fn read(path: PathBuf) -> Case {
        let text = fs::read_to_string(&path).unwrap();
        let parts = text.split("--- ").skip(1).map(|part| part.split_once('\n').unwrap());
        let parts: Vec<(String, String)> = parts.map(|(name, text)| (name.into(), text.into())).collect();
        let mut files: BTreeMap<PathBuf, Vec<u8>> =
            parts.iter().map(|(name, text)| (name.into(), text.clone().into())).collect();
        files.entry("test.cpu".into()).or_insert("include riscv32".into());
        let sources = Sources::new(MemoryLoader(files));
        let folders = [root().join("../../targets"), root().join("tests/cases")];
        let built_in = |name: &str| {
            let text = folders.iter().find_map(|folder| fs::read(folder.join(name).with_extension("cpu")).ok())?;
            Some(sources.add(name, text))
        };
        let mut errors = Diagnostics::default();
        let cpu = isacc_cpu::parse(&sources, &sources.load(Path::new("test.cpu")).unwrap(), &built_in, &mut errors);
        let cpu = cpu.unwrap_or_else(|| panic!("{}: {}", path.display(), errors.render(&sources, false)));
        Case { path, parts, sources, cpu }
    }

    pub fn check(&self, output: &str) {
        let expected = fs::read_to_string(self.path.with_extension("out")).unwrap();
        let difference = output.lines().zip(expected.lines()).find(|(found, wanted)| found != wanted);
        assert!(output == expected, "{} differs at {difference:#?}\nand gives:\n{output}", self.path.display());
    }

    pub fn part(&self, name: &str) -> Option<&str> {
        self.parts.iter().find(|part| part.0 == name).map(|part| part.1.as_str())
    }

    pub fn options<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.part("options").unwrap_or("").lines().filter_map(move |line| Some(line.strip_prefix(name)?.trim()))
    }

    pub fn assemble(&self, part: &str) -> Object {
        let (file, mut errors) = (self.sources.load(Path::new(part)).unwrap(), Diagnostics::default());
        let object = isacc_asm::assemble(&self.cpu, &self.sources, &[file], &Default::default(), &mut errors);
        let object =
            object.unwrap_or_else(|| panic!("{}: {}", self.path.display(), errors.render(&self.sources, false)));
        Object { name: part.replace(".s", ".o"), ..object }
    }

    pub fn object_file(&self, part: &str) -> Vec<u8> {
        elf::write_object(&self.cpu, &self.assemble(part)).unwrap()
    }

    /// `object_file` makes an ELF file of a part. An archive's members always go through that.
    pub fn inputs(&self, through_elf: bool, object_file: impl Fn(&str) -> Vec<u8>) -> Vec<Owned> {
        let mut inputs = Vec::new();
        let parts: Vec<&str> = self.parts.iter().map(|part| &*part.0).filter(|name| name.ends_with(".s")).collect();
        let library = |part: &str| part.split_once('/').map(|(library, _)| library.to_owned());
        for group in parts.chunk_by(|first, second| library(first).is_some() && library(first) == library(second)) {
            inputs.push(if let Some(name) = library(group[0]) {
                let member =
                    |part: &&str| Member::new(part[name.len() + 1..].replace(".s", ".o"), object_file(part)).unwrap();
                let written =
                    Archive { name: name.clone(), members: group.iter().map(member).collect() }.write().unwrap();
                Owned::Archive(Archive::read(&name, &written).unwrap())
            } else if through_elf {
                Owned::Object(
                    elf::read_object(&self.cpu, &group[0].replace(".s", ".o"), &object_file(group[0])).unwrap(),
                )
            } else {
                Owned::Object(self.assemble(group[0]))
            });
        }
        inputs
    }

    pub fn run(&self, through_elf: bool) -> String {
        let inputs = self.inputs(through_elf, |part| self.object_file(part));
        self.link(&inputs, self.part("link.ld"), through_elf)
            .unwrap_or_else(|errors| errors.render(&self.sources, false))
    }

    pub fn link(&self, inputs: &[Owned], script_text: Option<&str>, through_elf: bool) -> Result<String, Diagnostics> {
        let (cpu, mut script) = (&self.cpu, Script::default());
        script.read(&self.sources, &self.sources.add("link.ld", script_text.unwrap_or("")))?;
        let options = Options {
            script: script_text.map(|_| &script),
            drops_unused: self.options("drop").next().is_some(),
            makes_map: self.options("map").next().is_some(),
            wrapped: self.options("wrap").map(String::from).collect(),
            ..Options::new(cpu.board(self.options("board").next().unwrap_or("sim")).unwrap())
        };
        let inputs: Vec<Input> = inputs.iter().map(Owned::as_input).collect();
        let joined =
            self.options("partial").next().map(|_| isacc_link::link_partially(cpu, &inputs, &options)).transpose()?;
        let inputs = joined.as_ref().map_or(inputs, |object| vec![Input::Object(object)]);
        let mut errors = Diagnostics::default();
        let mut linked = match isacc_link::link(cpu, &inputs, &options, &mut errors) {
            Ok(linked) => linked,
            Err(Failure::Reported) => return Err(errors),
            Err(Failure::OutOfReach { code, data, errors }) => {
                return Ok(format!("{}code {code:x?}, data {data:x?}\n", errors.render(&self.sources, false)));
            }
        };
        if linked.program.loaded().any(|section| section.bytes.len() > LONGEST_DESCRIBED) {
            return Ok("a long program".into());
        }
        if through_elf {
            linked.program = elf::read_program(cpu, "out", &elf::write_program(cpu, &linked.program)?)?;
        }
        let images = self.images(&linked.program, &options)?;
        Ok(linked
            .map
            .or(Some(images).filter(|text| !text.is_empty()))
            .unwrap_or_else(|| describe(cpu, &linked.program)))
    }

    fn images(&self, program: &Program, link: &Options) -> Result<String, Diagnostics> {
        let mut text = String::new();
        for line in self.options("image") {
            let words: Vec<&str> = line.split(' ').collect();
            let options = ImageOptions {
                board: Some(link.board),
                width: words.get(1).and_then(|width| width.parse().ok()),
                lanes: words.contains(&"lanes"),
                ..ImageOptions::new(Format::named(words[0]).unwrap())
            };
            for image in isacc_link::images(&self.cpu, program, &options)? {
                let contents = match options.format {
                    Format::Binary => format!("{:02x?}\n", image.bytes),
                    _ => String::from_utf8(image.bytes).unwrap().replace('\r', ""),
                };
                write!(text, "--- {line}{}\n{contents}", image.suffix).unwrap();
            }
        }
        Ok(text)
    }
}

/// What any linker has to agree on: the entry, what is loaded where, and the global symbols.
pub fn describe(cpu: &Cpu, program: &Program) -> String {
    let mut text = format!("entry {:x}\n", program.entry);
    for section in program.loaded() {
        let memory = &cpu.memories[section.memory].name;
        write!(
            text,
            "{} {:?} in {memory} at {:x} size {:x}",
            section.name, section.kind, section.address, section.size
        )
        .unwrap();
        if !section.bytes.is_empty() {
            write!(text, " loaded at {:x}", section.load_address).unwrap();
        }
        for (index, byte) in section.bytes.iter().enumerate() {
            write!(
                text,
                "{}{byte:02x}",
                if index % 32 == 0 {
                    "\n    "
                } else if index % 4 == 0 {
                    " "
                } else {
                    ""
                }
            )
            .unwrap();
        }
        text.push('\n');
    }
    let mask = if elf::is_wide(cpu) { u64::MAX } else { u32::MAX.into() };
    let globals = program.symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
    let mut symbols: Vec<_> = globals.map(|symbol| (symbol.address & mask, &symbol.name)).collect();
    symbols.sort();
    symbols.iter().for_each(|(address, name)| writeln!(text, "{address:8x} {name}").unwrap());
    text
}
