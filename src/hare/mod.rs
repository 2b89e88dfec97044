//! Hare's build driver. It finds a program's modules and their files, and hands the whole to the
//! front end; from there on the program is built like any other. `docs/hare.md` is the manual.

mod cache;
mod folder;
mod search;
mod translate;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use isacc_link::Script;
use isacc_object::Object;
use isacc_source::Diagnostics;

pub(crate) use translate::Rest;

/// Gives the names in a folder, each with whether it is a folder itself.
pub type Lister<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<(String, bool)>>;

/// How Hare is found and read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folders in which modules are looked for, after the working one: `HAREPATH`.
    pub path: Vec<PathBuf>,
    /// Changes to the build tags, such as `+debug-linux`. A leading `^` clears them first.
    pub tags: Vec<String>,
    /// Each is `NAME=VALUE` or `NAME:TYPE=VALUE`, and the name may have a module before it.
    pub defines: Vec<String>,
    /// Builds the program that runs the `@test` functions.
    pub tests: bool,
}

/// The modules of a program, each after those that it imports. [`Toolchain::read_hare`](crate::Toolchain::read_hare) makes it.
pub struct Modules {
    modules: Vec<Module>,
    /// The symbol of the root's `main`.
    main: &'static str,
    script: Option<Script>,
    /// Told along with any error.
    advice: Option<String>,
}

struct Module {
    folder: PathBuf,
    unit: isacc_lang_hare::Unit,
    /// The indices of the modules that it imports.
    imports: Vec<usize>,
    /// Its `.s` files as one, and then its `.o` files.
    objects: Vec<Object>,
}

impl fmt::Debug for Modules {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.modules.iter().map(|module| &module.folder)).finish()
    }
}

impl Modules {
    pub(crate) fn script(&self) -> Option<&Script> {
        self.script.as_ref()
    }

    /// The file or folder of the last module, which no other imports.
    pub(crate) fn root(&self) -> &PathBuf {
        &self.modules[self.modules.len() - 1].folder
    }

    /// The standard library's `debug` module follows frame pointers, for backtraces and when a test aborts.
    pub(crate) fn walks_the_stack(&self) -> bool {
        self.modules.iter().any(|module| module.unit.namespace == "debug")
    }
}

fn advise(diagnostics: &mut Diagnostics, advice: Option<&str>) {
    if let Some((last, advice)) = diagnostics.0.last_mut().zip(advice) {
        *last = last.clone().note(advice);
    }
}
