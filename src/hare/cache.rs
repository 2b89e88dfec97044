//! What tells the cache whether modules have changed.

use std::path::{self, PathBuf};

use isacc_cpu::Cpu;
use isacc_object::elf;

use super::Modules;
use crate::cache::{Entry, digest};
use crate::{Toolchain, is_built_in};

/// For each module, the entry that says that it has no errors. It is stale once the module, or any that it imports, changes.
pub fn stamps<'a>(toolchain: &'a Toolchain, modules: &Modules, options: &isacc_lang_hare::Options) -> Vec<Entry<'a>> {
    let mut stamps: Vec<Entry> = Vec::new();
    for module in &modules.modules {
        let files = || module.unit.defines.iter().chain(&module.unit.files);
        let places =
            Vec::from_iter(files().map(|file| path::absolute(&file.path).ok().filter(|_| !is_built_in(&file.path))));
        let about = (&module.unit.namespace, places, &options.layout, &options.main);
        let imports = Vec::from_iter(module.imports.iter().map(|&import| stamps[import].inputs));
        let inputs = digest((&about, Vec::from_iter(files().map(|file| &file.text)), imports));
        stamps.push(Entry { cache: toolchain.cache.as_ref(), name: format!("hare {:x}", digest(&about)), inputs });
    }
    stamps
}

impl Modules {
    /// Where the program is, and a digest of all that it is made of besides the texts of its files.
    pub(crate) fn digest(&self, cpu: &Cpu) -> Option<(PathBuf, u128)> {
        let units = self.modules.iter().map(|module| &module.unit);
        let units =
            Vec::from_iter(units.map(|unit| {
                (&unit.namespace, unit.is_tested, Vec::from_iter(unit.files.iter().map(|file| &file.path)))
            }));
        let objects = self.modules.iter().flat_map(|module| &module.objects);
        let objects = objects.map(|object| elf::write_object(cpu, object).ok()).collect::<Option<Vec<_>>>()?;
        Some((path::absolute(self.root()).ok()?, digest((self.main, units, objects))))
    }
}
