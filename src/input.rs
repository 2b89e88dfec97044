//! The things that a build takes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use isacc_object::{Archive, Object, elf};
use isacc_source::{Diagnostic, Diagnostics, File};

use crate::hare::{Lister, Modules};
use crate::toolchain::reported;
use crate::{Options, Toolchain};

/// What a source file is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// `.c`, `.h` and `.i`
    C,
    /// `.scm`: the closure language.
    Scheme,
    /// `.s` and `.asm`
    Assembly,
    /// `.S` and `.sx`: assembly that goes through the C preprocessor first.
    AssemblyWithMacros,
    /// `.ir`: the text form of the IR.
    Ir,
}

impl Language {
    /// The language that a file's extension stands for. Its case matters only in `.S`.
    pub fn of(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?;
        Some(match extension.to_ascii_lowercase().as_str() {
            "s" if extension == "S" => Language::AssemblyWithMacros,
            "c" | "h" | "i" => Language::C,
            "scm" => Language::Scheme,
            "s" | "asm" => Language::Assembly,
            "sx" => Language::AssemblyWithMacros,
            "ir" => Language::Ir,
            _ => return None,
        })
    }

    /// Whether it is assembled, and not compiled.
    pub fn is_assembly(self) -> bool {
        matches!(self, Language::Assembly | Language::AssemblyWithMacros)
    }
}

/// One part of a program.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input {
    /// Text to compile or assemble.
    Source(Arc<File>, Language),
    /// Linked as it is.
    Object(Object),
    /// Gives the members that define what is still undefined.
    Archive(Archive),
    /// Gives all its members.
    WholeArchive(Archive),
    /// All the Hare of the program.
    Hare(Box<Modules>),
}

impl Toolchain<'_> {
    /// Reads a source file, object or archive. `language` overrides the extension.
    pub fn read(&self, path: &Path, language: Option<Language>, diagnostics: &mut Diagnostics) -> Option<Input> {
        let name = path.to_string_lossy();
        let unreadable = |cause| Diagnostic::unreadable(path, &cause);
        let input = match language.or_else(|| Language::of(path)) {
            Some(language) => self.sources.load(path).map(|file| Input::Source(file, language)).map_err(unreadable),
            None => self.sources.read_bytes(path).map_err(unreadable).and_then(|bytes| {
                if Archive::is_archive(&bytes) {
                    Archive::read(&name, &bytes).map(Input::Archive)
                } else if elf::is_elf(&bytes) {
                    elf::read_object(&self.cpu, &name, &bytes).map(Input::Object)
                } else {
                    Err(Diagnostic::unplaced(format!("`{name}` is not an object or an archive"))
                        .note("source files end in .c, .ha, .scm, .s, .S, .asm or .ir"))
                }
            }),
        };
        reported(input, diagnostics)
    }

    /// Reads the Hare of a program. `roots` are `.ha` files, which make one module, or else a module's folder.
    /// For tests they are any number of folders and names of modules; none stands for all below the working folder.
    /// `has_c` tells that the program has other parts, which need the C library.
    pub fn read_hare(
        &self,
        roots: &[PathBuf],
        has_c: bool,
        lister: Lister,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Input> {
        self.find_modules(roots, has_c, lister, options, diagnostics).map(|modules| Input::Hare(Box::new(modules)))
    }
}
