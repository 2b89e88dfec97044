//! `ld`. `isacc cc` links here too, with its sources among the operands.

use std::path::{Path, PathBuf};

use isacc::{Diagnostic, Input, Language, Options, Toolchain};
use isacc_link::{ImageOptions, Script, ScriptInput};
use isacc_object::elf;

use super::flags::{Argument, OPERAND};
use super::objcopy::output_format;
use super::{Tool, has, values};
use crate::cli::files::{self, Outputs};
use crate::cli::packaging::add_images;
use crate::cli::session::{Failure, Outcome, Session};

/// What `-l` may ask for that the runtime within isacc stands for.
const BUILT_IN_LIBRARIES: [&str; 4] = ["c", "m", "gcc", "nosys"];

pub const TOOL: Tool = Tool {
    name: "ld",
    operands: "FILE...",
    flags: &[
        ("o|output=FILE", "Write here, not to a.out"),
        ("T|script=FILE", "Lay the program out by this script"),
        ("board=NAME", "Without a script, lay it out for this board, not `sim`"),
        ("Ttext=ADDRESS", "Without a script, put code here, and data after it"),
        ("Tdata=ADDRESS", "The same for data"),
        ("Tbss=ADDRESS", "The same for bss"),
        ("L|library-path=FOLDER", "Look here for libraries and scripts"),
        ("l|library=NAME", "Link with libNAME.a, or with FILE for `:FILE`"),
        ("whole-archive", "Take every member of the archives that follow"),
        ("no-whole-archive", "Take only the members that are needed"),
        ("e|entry=SYMBOL", "Start here"),
        ("u|undefined=SYMBOL", "Count this symbol as used"),
        ("defsym=SYMBOL=EXPRESSION", "Define a symbol"),
        ("wrap=SYMBOL", "Send references to __wrap_SYMBOL"),
        ("gc-sections", "Drop unused sections"),
        ("no-gc-sections", "Keep them"),
        ("r|i|relocatable", "Make an object that can be linked again"),
        ("s|strip-all", "Leave out the symbols"),
        ("S|strip-debug", "Leave out debugging sections"),
        ("oformat=FORMAT", "Write an image: binary, ihex, verilog, memh, coe, mif or logisim"),
        ("Map=FILE", "Write a map"),
        ("M|print-map", "Print the map"),
        ("print-memory-usage", "Print how full each memory is"),
        ("(|)|start-group|end-group", "Ignored: archives are always searched as a group"),
        (
            "static|Bstatic|no-pie|nostdlib|nostartfiles|n|nmagic|N|omagic|g|x|X|discard-all|discard-locals|relax|no-relax",
            "Ignored",
        ),
        (
            "as-needed|no-as-needed|no-undefined|build-id|cref|fatal-warnings|warn-common|no-warn-rwx-segments|EL|EB",
            "Ignored",
        ),
        ("m|z|O|hash-style=TEXT", "Ignored"),
    ],
    run: |run, arguments| {
        if !has(arguments, OPERAND) && !has(arguments, "l") && !has(arguments, "T") {
            return Err(Failure::usage("there are no input files"));
        }
        let (toolchain, mut options, mut outputs) = (run.toolchain()?, Options::default(), Outputs::default());
        (options.link.no_start_up, options.link.no_library) = (true, true);
        let mut job = Job { session: run.session, toolchain: &toolchain, options: &mut options, sources: &[] };
        job.link(arguments, &mut outputs)?;
        outputs.commit()
    },
};

pub struct Job<'a, 'sources> {
    pub session: &'a mut Session<'sources>,
    pub toolchain: &'a Toolchain<'sources>,
    pub options: &'a mut Options,
    /// The operands that are to be compiled or assembled.
    pub sources: &'a [(PathBuf, Language)],
}

/// A file to link.
struct Part {
    path: PathBuf,
    whole: bool,
}

impl Job<'_, '_> {
    /// Links as the words of a command line say, and gives what was linked.
    pub fn link_words(&mut self, words: Vec<String>, outputs: &mut Outputs) -> Outcome<Vec<Input>> {
        self.link(&TOOL.parse(self.session, words)?, outputs)
    }

    fn link(&mut self, arguments: &[Argument], outputs: &mut Outputs) -> Outcome<Vec<Input>> {
        let (toolchain, cpu) = (self.toolchain, self.toolchain.cpu());
        let output = Path::new(values(arguments, "o").next_back().unwrap_or("a.out"));
        self.set_options(arguments);
        let mut script = Script::default();
        script.directories = values(arguments, "L").map(PathBuf::from).collect();
        let parts = self.gather(arguments, &mut script)?;
        files::check_distinct(
            output,
            parts.iter().map(|part| &*part.path).chain(values(arguments, "T").map(Path::new)),
        )?;
        let format = match (values(arguments, "oformat").next_back(), &script.format) {
            (Some(name), _) => output_format(cpu, name).map_err(Failure::Usage)?,
            (None, Some((name, span))) => {
                output_format(cpu, name).map_err(|message| Diagnostic::error(*span, message))?
            }
            (None, None) => None,
        };
        if ["T", "Ttext", "Tdata", "Tbss", "defsym"].iter().any(|flag| has(arguments, flag)) {
            self.options.link.script = Some(script);
        }
        let inputs = self.read(&parts)?;
        if has(arguments, "r") {
            let object = self.session.attempt(|said| toolchain.link_partially(&inputs, self.options, said))?;
            return outputs.add(output, elf::write_object(cpu, &object)?).map(|()| inputs);
        }
        let mut linked = self.session.attempt(|said| toolchain.build(&inputs, self.options, said))?;
        if has(arguments, "s") || has(arguments, "S") {
            linked.program.retain_sections(|section| !section.name.starts_with(".debug"));
        }
        if has(arguments, "s") {
            linked.program.symbols.clear();
        }
        match format {
            Some(format) => add_images(outputs, output, cpu, &linked.program, &ImageOptions::new(format))?,
            None => outputs.add_executable(output, elf::write_program(cpu, &linked.program)?)?,
        }
        write_map(&linked.map.unwrap_or_default(), arguments, outputs).map(|()| inputs)
    }

    fn set_options(&mut self, arguments: &[Argument]) {
        let link = &mut self.options.link;
        for Argument { name, value } in arguments {
            match *name {
                "board" => self.options.board.clone_from(value),
                "e" => link.entry = Some(value.clone()),
                "u" => link.required.push(value.clone()),
                "wrap" => link.wrapped.push(value.clone()),
                "gc-sections" | "no-gc-sections" => link.drops_unused = Some(*name == "gc-sections"),
                "Map" | "M" | "print-memory-usage" => link.makes_map = true,
                _ => {}
            }
        }
    }

    /// Reads the scripts, and lists the files in the order in which they and the command line name them.
    fn gather(&mut self, arguments: &[Argument], script: &mut Script) -> Outcome<Vec<Part>> {
        let sources = self.session.sources;
        if let Some(text) = addressed_script(arguments)? {
            script.read(sources, &sources.add("<-Ttext>", text))?;
        }
        let (mut names, mut selected, mut whole) = (Vec::new(), Vec::new(), false);
        for Argument { name, value } in arguments {
            match *name {
                OPERAND if !selected.contains(value) => names.push((value.clone(), whole)),
                "l" => names.push((format!("-l{value}"), whole)),
                "whole-archive" | "no-whole-archive" => whole = *name == "whole-archive",
                "T" => script.load(sources, Path::new(value))?,
                "defsym" => script.read(sources, &sources.add("<--defsym>", format!("{value};")))?,
                _ => {}
            }
            for input in std::mem::take(&mut script.inputs) {
                match input {
                    ScriptInput::Listed(name) => names.push((name, whole)),
                    ScriptInput::First(name) => names.insert(0, (name, whole)),
                    // A name that is no file may be that of an archive's member.
                    ScriptInput::Selected(name)
                        if Path::new(&name).is_file() && names.iter().all(|known| known.0 != name) =>
                    {
                        selected.push(name.clone());
                        names.push((name, whole));
                    }
                    ScriptInput::Selected(_) => {}
                }
            }
        }
        let found = names
            .into_iter()
            .map(|(name, whole)| Ok(self.find(&name, &script.directories)?.map(|path| Part { path, whole })));
        found.filter_map(Result::transpose).collect()
    }

    /// `None` for a library that is built in.
    fn find(&mut self, name: &str, folders: &[PathBuf]) -> Outcome<Option<PathBuf>> {
        let search = |file: &str| folders.iter().map(|folder| folder.join(file)).find(|path| path.is_file());
        let Some(library) = name.strip_prefix("-l") else {
            return Ok(Some(
                Some(name).filter(|name| !Path::new(name).exists()).and_then(search).unwrap_or(name.into()),
            ));
        };
        let file = library.strip_prefix(':').map_or_else(|| format!("lib{library}.a"), String::from);
        match search(&file) {
            None if BUILT_IN_LIBRARIES.contains(&library) => {
                self.options.link.no_library &= library == "gcc";
                Ok(None)
            }
            None => Err(Failure::input(format!("cannot find `{name}`: no folder given with -L has `{file}`"))),
            found => Ok(found),
        }
    }

    fn read(&mut self, parts: &[Part]) -> Outcome<Vec<Input>> {
        let language = |path: &Path| self.sources.iter().find(|source| source.0 == path).map(|source| source.1);
        self.session.attempt(|said| {
            let read = |Part { path, whole }: &Part| match self.toolchain.read(path, language(path), said)? {
                Input::Archive(archive) if *whole => Some(Input::WholeArchive(archive)),
                input => Some(input),
            };
            Vec::from_iter(parts.iter().map(read)).into_iter().collect()
        })
    }
}

/// The script that `-Ttext` and its kin stand for. Their numbers are hexadecimal, with or without `0x`.
fn addressed_script(arguments: &[Argument]) -> Outcome<Option<String>> {
    let address = |flag| {
        let Some(value) = values(arguments, flag).next_back() else { return Ok(String::new()) };
        let number = u64::from_str_radix(value.to_ascii_lowercase().trim_start_matches("0x"), 16);
        number
            .map(|number| format!("{number:#x}"))
            .map_err(|_| Failure::usage(format!("`-{flag} {value}` is no address")))
    };
    let (text, data, bss) = (address("Ttext")?, address("Tdata")?, address("Tbss")?);
    if [&text, &data, &bss].iter().all(|address| address.is_empty()) {
        return Ok(None);
    }
    if has(arguments, "T") {
        return Err(Failure::usage("with a script, addresses are given in it, not by -Ttext, -Tdata or -Tbss"));
    }
    Ok(Some(format!(
        "SECTIONS {{
  .text {text} : {{ KEEP(*(.init)) *(.text .text.*) }}
  .rodata : {{ *(.rodata .rodata.* .srodata .srodata.*) }}
  .init_array : {{ KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)) }}
  .fini_array : {{ KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)) }}
  .data {data} : {{ *(.data .data.* .sdata .sdata.*) }}
  .bss {bss} : {{ *(.sbss .sbss.* .bss .bss.*) *(COMMON) }}
}}"
    )))
}

fn write_map(map: &str, arguments: &[Argument], outputs: &mut Outputs) -> Outcome {
    if has(arguments, "M") {
        files::print(map)?;
    } else if has(arguments, "print-memory-usage") {
        // The map starts with a heading and a table on this.
        files::print(map.split_inclusive("\n\n").take(2).collect::<String>())?;
    }
    values(arguments, "Map").next_back().map_or(Ok(()), |path| outputs.add(Path::new(path), map))
}
