//! What is kept between builds: that a module has no errors, and the finished program.

use std::hash::Hash;
use std::path;

use isacc_object::elf;
use isacc_source::Diagnostics;

use super::Modules;
use crate::cache::digest;
use crate::toolchain::reported;
use crate::{Cache, Input, Options, Toolchain, is_built_in};

pub struct Entry<'a> {
    cache: Option<&'a Cache>,
    /// Says what the entry is about, so that a new one replaces the old.
    name: String,
    inputs: u128,
}

impl<'a> Entry<'a> {
    fn new(toolchain: &'a Toolchain, about: impl Hash, inputs: impl Hash) -> Entry<'a> {
        Entry { cache: toolchain.cache.as_ref(), name: format!("hare {:x}", digest(about)), inputs: digest(inputs) }
    }

    pub fn recall(&self) -> Option<Vec<u8>> {
        self.cache?.get(&self.name, self.inputs)
    }

    pub fn keep(&self, contents: &[u8]) {
        self.cache.inspect(|cache| cache.put(&self.name, self.inputs, contents));
    }
}

/// For each module, the entry that says that it has no errors. It is stale once the module, or any that it imports, changes.
pub fn stamps<'a>(toolchain: &'a Toolchain, modules: &Modules, options: &isacc_lang_hare::Options) -> Vec<Entry<'a>> {
    let mut stamps: Vec<Entry> = Vec::new();
    for module in &modules.modules {
        let files = || module.unit.defines.iter().chain(&module.unit.files);
        let places =
            Vec::from_iter(files().map(|file| path::absolute(&file.path).ok().filter(|_| !is_built_in(&file.path))));
        let about = (&module.unit.namespace, places, &options.layout, &options.main);
        let imports = Vec::from_iter(module.imports.iter().map(|&import| stamps[import].inputs));
        stamps.push(Entry::new(toolchain, &about, (&about, Vec::from_iter(files().map(|file| &file.text)), imports)));
    }
    stamps
}

impl Toolchain<'_> {
    /// Like [`Toolchain::build`], and gives the ELF file. That of a program that is all Hare comes
    /// from the cache, if nothing that goes into it has changed.
    pub fn build_executable(
        &self,
        inputs: &[Input],
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<u8>> {
        let entry = self.program_entry(inputs, options);
        if let Some(executable) = entry.as_ref().and_then(Entry::recall) {
            return Some(executable);
        }
        let said = diagnostics.0.len();
        let executable = elf::write_program(&self.cpu, &self.build(inputs, options, diagnostics)?.program);
        let executable = reported(executable, diagnostics)?;
        // A warning has to be given again next time.
        entry.filter(|_| diagnostics.0.len() == said).inspect(|entry| entry.keep(&executable));
        Some(executable)
    }

    /// `None` where the build may read files that have not been read yet, such as headers.
    fn program_entry(&self, inputs: &[Input], options: &Options) -> Option<Entry<'_>> {
        let [Input::Hare(modules)] = inputs else { return None };
        let mut later = self.cpu.board(&options.board)?.runtime.iter().chain(&self.cpu.library.assembly);
        if !later.all(|named| is_built_in(&named.path)) {
            return None;
        }
        let mut options = options.clone();
        options.compile.now = 0;
        let (options, units) = (format!("{options:?}"), modules.modules.iter().map(|module| &module.unit));
        let units =
            Vec::from_iter(units.map(|unit| {
                (&unit.namespace, unit.is_tested, Vec::from_iter(unit.files.iter().map(|file| &file.path)))
            }));
        let objects = modules.modules.iter().flat_map(|module| &module.objects);
        let objects = objects.map(|object| elf::write_object(&self.cpu, object).ok()).collect::<Option<Vec<_>>>()?;
        // These are the description, the scripts and the modules' files.
        let files = self.sources.loaded();
        let texts = Vec::from_iter(files.iter().map(|file| (&file.path, &file.text)));
        let about = (&self.cpu.name, path::absolute(modules.root()).ok(), &options);
        Some(Entry::new(self, about, (&options, modules.main, units, texts, objects)))
    }
}
