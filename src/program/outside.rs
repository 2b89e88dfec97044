//! The parts of a program that are not IR: objects, archives, the script and assembly text.
//! The optimizer cannot see into them, so the names that they use and define are gathered here.

use std::borrow::Cow;

use isacc_cpu::Cpu;
use isacc_ir::{Definition, Linkage, Module, Operation, TemplatePiece};
use isacc_object::{Archive, Binding, Location, Object, Symbol, SymbolKind};
use isacc_source::Diagnostics;
use rustc_hash::FxHashSet;

use crate::hare::{Modules, Rest};
use crate::{Input, Language, Options, Toolchain, embedded};

enum Part<'a> {
    Object(Cow<'a, Object>),
    Archive(&'a Archive, bool),
}

pub(super) struct Outside<'a> {
    cpu: &'a Cpu,
    no_start_up: bool,
    parts: Vec<Part<'a>>,
    /// Where among the parts the compiled code goes, and what messages call it.
    compiled_position: usize,
    pub compiled_name: String,
    pub link: isacc_link::Options<'a>,
    /// Every name that the outside may use or define, whichever members of archives are chosen.
    mentioned: FxHashSet<String>,
    defined: FxHashSet<String>,
    /// The words of inline and top-level assembly, which may be the names of internal symbols too.
    pub words: FxHashSet<String>,
    pub has_constructors: bool,
    /// Something follows the frame pointers of compiled code.
    pub walks_the_stack: bool,
}

pub(super) fn is_defined(symbol: &isacc_ir::Symbol) -> bool {
    !matches!(symbol.definition, Definition::Declared) && symbol.linkage != Linkage::InlineOnly
}

pub(super) fn is_constructor_section(name: &str) -> bool {
    name.starts_with(".init_array") || name.starts_with(".fini_array")
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

impl<'a> Outside<'a> {
    /// Makes objects of the sources that are not in the module.
    pub fn new(
        toolchain: &'a Toolchain,
        inputs: &'a [Input],
        options: &'a Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Outside<'a>> {
        let (mut parts, mut first_compiled, mut failed) = (Vec::new(), None, false);
        for input in inputs {
            match input {
                Input::Source(file, language) if !super::is_in_module(*language, options) => {
                    let object = toolchain.compile(file, *language, options, diagnostics);
                    failed |= object.is_none();
                    parts.extend(object.map(|object| Part::Object(Cow::Owned(object))));
                }
                Input::Source(file, _) => drop(first_compiled.get_or_insert((parts.len(), &file.path))),
                Input::Hare(modules) => drop(first_compiled.get_or_insert((parts.len(), modules.root()))),
                Input::Object(object) => parts.push(Part::Object(Cow::Borrowed(object))),
                Input::Archive(archive) => parts.push(Part::Archive(archive, false)),
                Input::WholeArchive(archive) => parts.push(Part::Archive(archive, true)),
            }
        }
        let mut link = toolchain.link_options(options, diagnostics).filter(|_| !failed)?;
        link.drops_unused = options.link.drops_unused.unwrap_or(first_compiled.is_some() && link.script.is_none());
        let mut outside = Outside {
            cpu: toolchain.cpu(),
            no_start_up: options.link.no_start_up,
            compiled_position: first_compiled.map_or(parts.len(), |(position, _)| position),
            compiled_name: first_compiled.map_or("<runtime>".into(), |(_, path)| path.to_string_lossy().into()),
            parts,
            link,
            mentioned: FxHashSet::default(),
            defined: FxHashSet::default(),
            words: FxHashSet::default(),
            has_constructors: false,
            walks_the_stack: false,
        };
        outside.read_parts();
        Some(outside)
    }

    fn read_parts(&mut self) {
        let objects = self.parts.iter().flat_map(|part| match part {
            Part::Object(object) => vec![object.as_ref()],
            // The linker reports a damaged member, if it turns out to be needed.
            Part::Archive(archive, _) => {
                (0..archive.members.len()).flat_map(|index| archive.object(self.cpu, index)).collect()
            }
        });
        for object in objects {
            self.has_constructors |= object.sections.values().any(|section| is_constructor_section(&section.name));
            for symbol in object.symbols.values().filter(|symbol| symbol.binding != Binding::Local) {
                self.mentioned.insert(symbol.name.clone());
                self.defined.extend((symbol.location != Location::Undefined).then(|| symbol.name.clone()));
            }
        }
        self.mentioned.extend(self.link.script.into_iter().flat_map(|script| script.symbols()).map(String::from));
        self.mentioned.extend(self.link.required.iter().cloned().chain([self.entry().to_owned()]));
    }

    /// Compiles Hare, which comes last because it gives only what the rest of the program may use.
    pub fn add_hare(
        &mut self,
        toolchain: &Toolchain,
        hare: &'a Modules,
        others: &[Module],
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Module> {
        self.link.script = self.link.script.or(hare.script());
        self.walks_the_stack = hare.walks_the_stack();
        self.read_parts();
        let mut rest = Rest { wanted: &self.mentioned | &self.words, defined: self.defined.clone() };
        for symbol in others
            .iter()
            .flat_map(|module| module.symbols.values())
            .filter(|symbol| symbol.linkage != Linkage::Internal)
        {
            if is_defined(symbol) { &mut rest.defined } else { &mut rest.wanted }.insert(symbol.name.clone());
        }
        let (module, objects) = hare.translate(toolchain, rest, options, diagnostics)?;
        self.parts.extend(objects.into_iter().map(|object| Part::Object(Cow::Owned(object))));
        self.read_parts();
        Some(module)
    }

    pub fn read_assembly(&mut self, module: &Module) {
        let instructions = module
            .symbols
            .values()
            .filter_map(|symbol| symbol.function())
            .flat_map(|function| function.values.values());
        let inline = instructions.flat_map(|instruction| match &instruction.operation {
            Operation::Assembly(assembly) => &assembly.template[..],
            _ => &[],
        });
        let inline = inline.filter_map(|piece| if let TemplatePiece::Text(text) = piece { Some(text) } else { None });
        for text in module.assembly.iter().map(|assembly| &assembly.text).chain(inline) {
            for piece in text.split_inclusive(|character| !is_name_character(character)) {
                let word = piece.trim_end_matches(|character| !is_name_character(character));
                self.defined.extend(piece.ends_with(':').then(|| word.to_owned()));
                self.words.insert(word.to_owned());
            }
        }
    }

    /// Whether the program has objects or assembly text.
    pub fn exists(&self) -> bool {
        !self.parts.is_empty() || !self.words.is_empty()
    }

    pub fn names(&self) -> isacc_lang_c::Outside {
        isacc_lang_c::Outside::Only { defined: self.defined.clone(), mentioned: self.mentioned.clone() }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentioned.contains(name) || self.words.contains(name)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.defined.contains(name)
    }

    fn entry(&self) -> &str {
        self.link.entry.as_deref().or(self.link.script.and_then(|script| script.entry())).unwrap_or("_start")
    }

    /// Whether the runtime has to start the program, given the names that its IR defines.
    pub fn needs_start_up(&self, compiles: impl Fn(&str) -> bool) -> bool {
        let exists = |name| compiles(name) || self.defines(name);
        !self.no_start_up && !exists("_start") && (self.entry() == "_start" || exists("main"))
    }

    /// Whether a program that has no IR of its own still needs some of the runtime.
    /// Assembly without a `main` starts by itself.
    pub fn needs_runtime(&self) -> bool {
        self.defines("main") && self.needs_start_up(|_| false)
            || self
                .wanted(std::iter::empty())
                .iter()
                .any(|name| embedded::runtime_file(name, self.link.board.is_process).is_some())
    }

    /// The names that the link would lack, if the compiled code had these symbols: each a
    /// name, and whether it is defined there or used.
    pub fn wanted<'name>(&self, compiled: impl Iterator<Item = (&'name str, bool)>) -> Vec<String> {
        let symbol = |(name, is_defined): (&str, bool)| Symbol {
            name: name.into(),
            binding: if is_defined { Binding::Weak } else { Binding::Global },
            kind: SymbolKind::Unknown,
            location: if is_defined { Location::Absolute(0) } else { Location::Undefined },
            size: 0,
        };
        let stand_in = Object { symbols: compiled.map(symbol).collect(), ..Object::default() };
        let wanted = isacc_link::undefined(self.cpu, &self.link_inputs(Some(&stand_in)), &self.link);
        wanted.into_iter().filter(|wanted| !wanted.weak).map(|wanted| wanted.name).collect()
    }

    /// Adds the files of the description's library that define what the program still lacks.
    pub fn add_library(
        &mut self,
        toolchain: &Toolchain,
        compiled: &Module,
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        for named in &self.cpu.library.assembly {
            let used = compiled.symbols.values().flat_map(|symbol| symbol.definition.mentioned_symbols());
            let used = used.map(|id| &compiled.symbols[id]).filter(|symbol| !is_defined(symbol));
            let mut wanted = FxHashSet::from_iter(self.wanted(used.map(|symbol| (symbol.name.as_str(), false))));
            wanted.extend(self.words.iter().filter(|word| !self.defines(word)).cloned());
            compiled.symbols.values().filter(|symbol| is_defined(symbol)).for_each(|own| _ = wanted.remove(&own.name));
            // Most programs lack only the linker's and the back end's own symbols, and need not pay for a look.
            if wanted.iter().all(|name| name.starts_with("__") || name == self.entry()) {
                break;
            }
            let file = toolchain.load_named(named, diagnostics)?;
            let object = toolchain.compile(&file, Language::Assembly, &Options::default(), diagnostics)?;
            let is_offered =
                |symbol: &&Symbol| symbol.binding != Binding::Local && symbol.location != Location::Undefined;
            if object.symbols.values().filter(is_offered).any(|symbol| wanted.contains(&symbol.name)) {
                // Ahead of the compiled code, which can be made to reach further when a program is large.
                self.parts.insert(self.compiled_position, Part::Object(Cow::Owned(object)));
                self.compiled_position += 1;
            }
        }
        Some(())
    }

    pub fn link_inputs<'link>(&'link self, compiled: Option<&'link Object>) -> Vec<isacc_link::Input<'link>> {
        let mut inputs = Vec::from_iter(self.parts.iter().map(|part| match part {
            Part::Object(object) => isacc_link::Input::Object(object),
            Part::Archive(archive, false) => isacc_link::Input::Archive(archive),
            Part::Archive(archive, true) => isacc_link::Input::WholeArchive(archive),
        }));
        if let Some(object) = compiled {
            inputs.insert(self.compiled_position, isacc_link::Input::Object(object));
        }
        inputs
    }
}
