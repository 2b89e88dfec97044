//! From the inputs to all the modules of a program: imports are followed, and each module's files read.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use isacc_lang_hare::Unit;
use isacc_link::Script;
use isacc_object::{Location, Object, elf};
use isacc_source::{Diagnostic, Diagnostics, File, Span};

use super::folder::{self, DEEPEST_FOLDER, Selection, Tags, is_source};
use super::{Lister, Module, Modules, advise};
use crate::toolchain::reported;
use crate::{Options, Toolchain, embedded};

/// The longest chain of imports.
const DEEPEST_IMPORT: usize = 500;

const UPSTREAM: &str = "isacc's own library has only the basic modules; for all of them, set HAREPATH to a copy of \
                        Hare 0.26's standard library (https://git.sr.ht/~sircmpwn/hare)";

struct Search<'a> {
    toolchain: &'a Toolchain<'a>,
    options: &'a Options,
    lister: Lister<'a>,
    diagnostics: &'a mut Diagnostics,
    tags: Tags,
    /// Where modules are looked for, in order.
    path: Vec<PathBuf>,
    modules: Vec<Module>,
    scripts: Vec<PathBuf>,
    /// The modules whose imports are being followed, each with the place that imported it.
    chain: Vec<(String, Span)>,
}

/// `a/b` is the module `a::b`, and `.` the root; `None` if no `use` could name it.
fn namespace_of(relative: &Path) -> Option<String> {
    let is_name = |name: &&str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    let parts = relative
        .components()
        .filter(|part| *part != Component::CurDir)
        .map(|part| part.as_os_str().to_str().filter(is_name));
    Some(parts.collect::<Option<Vec<_>>>()?.join("::"))
}

impl Toolchain<'_> {
    /// See [`Toolchain::read_hare`].
    pub(crate) fn find_modules(
        &self,
        roots: &[PathBuf],
        has_c: bool,
        lister: Lister,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<Modules> {
        let is_process = self.board(&options.board, diagnostics)?.is_process;
        let tags = [(&self.cpu.name[..], true), ("linux", is_process), ("test", options.hare.tests)];
        let tags = Tags(tags.into_iter().filter(|&(_, holds)| holds).map(|(tag, _)| tag.into()).collect());
        let beside = roots.first().and_then(|root| if is_source(root) { root.parent() } else { Some(root) });
        let path =
            [PathBuf::new()].into_iter().chain(options.hare.path.clone()).chain(beside.map(PathBuf::from)).collect();
        let (modules, scripts, chain) = Default::default();
        let mut search = Search { toolchain: self, options, lister, diagnostics, tags, path, modules, scripts, chain };
        let has_runtime = matches!(search.locate("rt"), Ok(Some(_)));
        search.path.extend((!has_runtime).then(|| embedded::path("runtime/hare")));
        search.tags.0.extend((has_c || !has_runtime).then(|| "libc".into()));
        reported(options.hare.tags.iter().try_for_each(|edit| search.tags.edit(edit)), search.diagnostics)?;
        let advice = (has_runtime && !options.hare.path.is_empty() && (!is_process || self.cpu.word < 64)).then(|| {
            "Hare's standard library is for 64-bit Linux; without HAREPATH, isacc uses a small one that serves any CPU".into()
        });
        let found = search.program(roots);
        let (is_hosted, Search { modules, scripts, .. }) = (search.tags.0.contains("libc"), search);
        if found.is_none() {
            advise(diagnostics, advice.as_deref());
            return None;
        }
        // The script for `+libc` only adds to the layout of a system's C compiler what the front end sees to here.
        let mut script: Option<Script> = None;
        for path in scripts.iter().filter(|path| !path.ends_with("hare+libc.sc")) {
            reported(script.get_or_insert_default().load(self.sources, path), diagnostics)?;
        }
        Some(Modules { modules, main: if is_hosted { ".main" } else { "main" }, script, advice })
    }
}

impl Search<'_> {
    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        reported(Err(error), self.diagnostics)
    }

    fn program(&mut self, roots: &[PathBuf]) -> Option<()> {
        self.import("rt", Span::NONE)?;
        if self.options.hare.tests {
            self.import("test", Span::NONE)?;
        }
        match roots {
            [] => self.test_all_below(Path::new(""), 0)?,
            [first, ..] if roots.iter().all(|root| is_source(root)) => {
                let selection = Selection { files: roots.to_vec(), has_readme: false };
                self.root(first, selection)?;
            }
            _ if self.options.hare.tests => roots.iter().try_for_each(|root| self.test(root))?,
            [folder] => {
                let selection = self.sources_in(folder)?;
                self.root(folder, selection)?;
            }
            _ => self.fail(
                Diagnostic::unplaced("a Hare program is one folder, or some `.ha` files")
                    .note("it gets other modules with `use`"),
            )?,
        }
        self.options.hare.defines.iter().for_each(|define| self.define(define));
        Some(())
    }

    fn sources_in(&mut self, folder: &Path) -> Option<Selection> {
        let selection = reported(Selection::of(self.lister, folder, &self.tags), self.diagnostics)?;
        if selection.has_source() {
            return Some(selection);
        }
        let tags = String::from_iter(self.tags.0.iter().map(|tag| format!("+{tag}")));
        self.fail(Diagnostic::unplaced(format!("`{}` has no `.ha` file for the tags {tags}", folder.display())))
    }

    fn root(&mut self, place: &Path, selection: Selection) -> Option<()> {
        if let Some(other) = self.modules.iter().find(|module| module.unit.namespace.is_empty()) {
            let message =
                format!("`{}` and `{}` cannot both be the root module", other.folder.display(), place.display());
            return self
                .fail(Diagnostic::unplaced(message).note("test them one at a time, or from a folder above both"));
        }
        let index = self.add(String::new(), place.to_owned(), selection, Span::NONE)?;
        self.modules[index].unit.is_tested = self.options.hare.tests;
        Some(())
    }

    /// A folder that `use` can name is tested as that module, since others may import it.
    fn test(&mut self, root: &Path) -> Option<()> {
        let written = root.to_str().filter(|name| name.contains("::")).map(String::from);
        let named = || {
            self.path
                .iter()
                .take(1 + self.options.hare.path.len())
                .find_map(|start| namespace_of(root.strip_prefix(start).ok()?))
        };
        match written.or_else(named).filter(|namespace| !namespace.is_empty()) {
            Some(namespace) => {
                self.import(&namespace, Span::NONE).map(|index| self.modules[index].unit.is_tested = true)
            }
            None => self.sources_in(root).and_then(|selection| self.root(root, selection)),
        }
    }

    fn test_all_below(&mut self, folder: &Path, depth: usize) -> Option<()> {
        if depth > DEEPEST_FOLDER {
            return self.fail(Diagnostic::unplaced(format!(
                "`{}` is more than {DEEPEST_FOLDER} folders deep",
                folder.display()
            )));
        } else if reported(Selection::of(self.lister, folder, &self.tags), self.diagnostics)?.has_source() {
            self.test(folder)?;
        }
        let entries = folder::list(self.lister, folder).unwrap_or_default().into_iter();
        let mut inner = entries.filter(|(name, is_folder)| *is_folder && namespace_of(Path::new(name)).is_some());
        inner.try_for_each(|(name, _)| self.test_all_below(&folder.join(name), depth + 1))
    }

    fn candidates(&self, namespace: &str) -> impl Iterator<Item = PathBuf> {
        self.path.iter().map(move |start| start.join(PathBuf::from_iter(namespace.split("::"))))
    }

    fn locate(&self, namespace: &str) -> Result<Option<(PathBuf, Selection)>, Diagnostic> {
        for folder in self.candidates(namespace) {
            let selection = Selection::of(self.lister, &folder, &self.tags)?;
            if selection.has_source() || selection.has_readme {
                return Ok(Some((folder, selection)));
            }
        }
        Ok(None)
    }

    fn import(&mut self, namespace: &str, span: Span) -> Option<usize> {
        if let Some(index) = self.modules.iter().position(|module| module.unit.namespace == namespace) {
            return Some(index);
        } else if let Some(start) = self.chain.iter().position(|(open, _)| open == namespace) {
            let cycle = Diagnostic::error(span, format!("`{namespace}` imports itself"));
            let links = self.chain[start..].windows(2);
            return self.fail(links.fold(cycle, |cycle, link| {
                cycle.note_at(link[1].1, format!("`{}` imports `{}` here", link[0].0, link[1].0))
            }));
        } else if self.chain.len() > DEEPEST_IMPORT {
            return self.fail(Diagnostic::error(span, format!("imports are nested more than {DEEPEST_IMPORT} deep")));
        }
        match reported(self.locate(namespace).map_err(|error| Diagnostic { span, ..error }), self.diagnostics)? {
            Some((folder, selection)) => self.add(namespace.into(), folder, selection, span),
            None => self.fail(self.missing(namespace, span)),
        }
    }

    fn missing(&self, namespace: &str, span: Span) -> Diagnostic {
        let (own, mut searched): (Vec<_>, Vec<_>) =
            self.candidates(namespace).partition(|folder| embedded::is_built_in(folder));
        searched.dedup();
        let searched =
            Vec::from_iter(searched.iter().map(|folder| format!("`{}`", Path::new(".").join(folder).display())));
        let missing = Diagnostic::error(span, format!("there is no module `{namespace}`"))
            .note(format!("looked for {}", searched.join(", ")));
        if own.is_empty() { missing } else { missing.note(UPSTREAM) }
    }

    fn load<'p>(&mut self, paths: impl Iterator<Item = &'p Path>) -> Option<Vec<Arc<File>>> {
        let load = |path| self.toolchain.sources.load(path).map_err(|cause| Diagnostic::unreadable(path, &cause));
        reported(paths.map(load).collect::<Result<_, _>>(), self.diagnostics)
    }

    fn add(&mut self, namespace: String, folder: PathBuf, selection: Selection, span: Span) -> Option<usize> {
        let files = self.load(selection.with_extension("ha"))?;
        self.chain.push((namespace.clone(), span));
        let mut imports = Vec::new();
        for file in &files {
            for (imported, span) in reported(isacc_lang_hare::imports(file), self.diagnostics)? {
                imports.push(self.import(&imported, span)?);
            }
        }
        self.chain.pop();
        let objects = self.objects(&selection)?;
        let symbols = objects.iter().flat_map(|object| object.symbols.values());
        let assembly_uses =
            symbols.filter(|symbol| symbol.location == Location::Undefined).map(|symbol| symbol.name.clone()).collect();
        self.scripts.extend(selection.with_extension("sc").map(PathBuf::from));
        self.modules.push(Module {
            folder,
            unit: Unit { namespace, files, assembly_uses, ..Unit::default() },
            imports,
            objects,
        });
        Some(self.modules.len() - 1)
    }

    fn objects(&mut self, selection: &Selection) -> Option<Vec<Object>> {
        let (assembly, mut objects) = (self.load(selection.with_extension("s"))?, Vec::new());
        if !assembly.is_empty() {
            objects.push(self.toolchain.assemble(&assembly, self.options, self.diagnostics)?);
        }
        for path in selection.with_extension("o") {
            let bytes = self.toolchain.sources.read_bytes(path).map_err(|cause| Diagnostic::unreadable(path, &cause));
            let object = bytes.and_then(|bytes| elf::read_object(&self.toolchain.cpu, &path.to_string_lossy(), &bytes));
            objects.push(reported(object, self.diagnostics)?);
        }
        Some(objects)
    }

    /// `-D` is for C too, so a module gets only the definitions whose names it has in its text.
    fn define(&mut self, define: &str) {
        let Some((left, _)) = define.split_once('=') else { return };
        let path = left.replace("::", "/");
        let path = path.split(':').next().unwrap_or_default().trim();
        let (namespace, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_meant = |unit: &&mut Unit| {
            unit.namespace == namespace.replace('/', "::") && unit.files.iter().any(|file| file.text.contains(name))
        };
        let own = define.trim_start().get(path.replace('/', "::").len() - name.len()..).unwrap_or_default();
        match self.modules.iter_mut().map(|module| &mut module.unit).find(is_meant) {
            Some(unit) => unit.defines.push(self.toolchain.sources.add("<command line>", format!("def {own};"))),
            None if namespace.is_empty() => {}
            None => self
                .diagnostics
                .push(Diagnostic::warning(Span::NONE, format!("`-D {left}` names nothing in this program"))),
        }
    }
}
