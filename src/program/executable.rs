//! Finished programs, which come from the cache when nothing that goes into them has changed.

use std::path::{self, PathBuf};

use isacc_object::elf;
use isacc_source::Diagnostics;

use crate::cache::{Entry, digest};
use crate::toolchain::reported;
use crate::{Input, Language, Options, Preprocessing, Toolchain, is_built_in};

/// How many programs the cache holds, and the bytes that each may have.
const SLOTS: u128 = 64;
const LARGEST: usize = 8 << 20;

impl Toolchain<'_> {
    /// Like [`Toolchain::build`], and gives the ELF file. That of a program that is all C or all Hare comes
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
        entry
            .filter(|_| diagnostics.0.len() == said && executable.len() <= LARGEST)
            .inspect(|entry| entry.keep(&executable));
        Some(executable)
    }

    /// `None` where the build may read files that have not been read yet.
    fn program_entry(&self, inputs: &[Input], options: &Options) -> Option<Entry<'_>> {
        let mut later = self.cpu.board(&options.board)?.runtime.iter().chain(&self.cpu.library.assembly);
        if self.cache.is_none() || !later.all(|named| is_built_in(&named.path)) {
            return None;
        }
        let (paths, contents): (Vec<_>, Vec<_>) = match inputs {
            [Input::Hare(modules)] => [modules.digest(&self.cpu)?].into_iter().unzip(),
            _ => inputs.iter().map(|input| self.c_digest(input, options)).collect::<Option<_>>()?,
        };
        let mut options = options.clone();
        options.compile.now = 0;
        let about = (&self.cpu.name, paths, format!("{options:?}"));
        // These are the description, the scripts, the sources and their headers.
        let files = self.sources.loaded();
        let texts = Vec::from_iter(files.iter().map(|file| (&file.path, &file.text)));
        let (name, inputs) = (format!("program {}", digest(&about) % SLOTS), digest((&about, contents, texts)));
        Some(Entry { cache: self.cache.as_ref(), name, inputs })
    }

    /// Preprocessing finds the headers, and shows what the date and time change. Inline assembly could read any file.
    fn c_digest(&self, input: &Input, options: &Options) -> Option<(PathBuf, u128)> {
        let Input::Source(file, Language::C) = input else { return None };
        let text = self.preprocess(file, Language::C, Preprocessing::Marked, options, &mut Diagnostics::default())?;
        (!text.contains("asm")).then_some((path::absolute(&file.path).ok()?, digest((text, &file.text))))
    }
}
