//! The stack of open files: finding headers, and not reading one again for nothing.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use isacc_source::{Diagnostic, File, FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::file::{Guard, OpenFile};
use crate::lexer::{Item, join};
use crate::{Dependency, Marker, MarkerKind, Name, Options, Preprocessor, Result};

const INCLUDE_DEPTH_LIMIT: usize = 200;

/// What has been learnt about headers.
#[derive(Default)]
pub(crate) struct Headers {
    lookups: FxHashMap<PathBuf, Option<Arc<File>>>,
    read: FxHashSet<FileId>,
    guards: FxHashMap<FileId, Name>,
    /// The files with `#pragma once`, by length.
    once: FxHashMap<usize, Vec<Arc<File>>>,
    pub any_lossy: bool,
}

impl Headers {
    pub fn include_once(&mut self, file: Arc<File>) {
        self.once.entry(file.text.len()).or_default().push(file);
    }

    /// One file can be reached by several paths, and the loader cannot say so. Two are taken
    /// for the same when their text is, and one path is the end of the other.
    fn is_once(&self, file: &File) -> bool {
        self.once.get(&file.text.len()).into_iter().flatten().any(|other| {
            let (ours, theirs) = (plain_path(&file.path), plain_path(&other.path));
            other.id == file.id || (ours.ends_with(&theirs) || theirs.ends_with(&ours)) && other.text == file.text
        })
    }
}

/// A path without `.` and `..`.
fn plain_path(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(plain.pop()),
            name => plain.push(name),
        }
    }
    plain
}

pub(crate) struct HeaderName {
    name: String,
    quoted: bool,
    span: Span,
}

pub(crate) struct Found {
    file: Arc<File>,
    system: bool,
    next_folder: Option<usize>,
}

impl Preprocessor<'_> {
    pub(crate) fn mark(&mut self, kind: MarkerKind) {
        let OpenFile { lexer, name, shift, .. } = &self.file;
        self.headers.any_lossy |= lexer.file.lossy;
        self.output.markers.push(Marker {
            token: self.output.tokens.len(),
            kind,
            file: lexer.file.id,
            line: lexer.next_line(),
            shift: *shift,
            name: name.clone(),
            system: lexer.system,
        });
        self.charge(self.file.name.len() / 16, Span::NONE);
    }

    fn enter(&mut self, file: OpenFile) {
        self.includers.push(std::mem::replace(&mut self.file, file));
        self.mark(MarkerKind::Enter);
    }

    pub(crate) fn enter_prelude(&mut self) {
        if !self.options.prelude.is_empty() {
            self.enter(OpenFile::new(self.sources.add("<command-line>", &self.options.prelude), self.options));
        }
    }

    /// Goes back to the includer of the file that has ended; false if there is none.
    pub(crate) fn leave_file(&mut self) -> bool {
        if let Some(span) = self.file.lexer.open_comment {
            self.report(Diagnostic::error(span, "this comment has no end"));
        } else if let Some(conditional) = self.file.conditionals.last() {
            self.report(Diagnostic::error(conditional.span, "this conditional has no `#endif`"));
        }
        if let Guard::Closed(name) = self.file.guard {
            self.headers.guards.insert(self.file.lexer.file.id, name);
        }
        let Some(includer) = self.includers.pop() else { return false };
        self.file = includer;
        self.mark(MarkerKind::Return);
        true
    }

    pub(crate) fn include(&mut self, directive: Item, next: bool) -> Result<()> {
        let items = match self.file.lexer.header_name(self.names) {
            Some(name) => vec![name],
            None => {
                let items = self.rest_of_line();
                self.expand_all(items)
            }
        };
        self.end_directive(directive);
        let header = self.header_name(&items, directive)?;
        // Going on without a header would bury this error under all that the header declares.
        match self.find_header(&header, next) {
            Ok(Some(_)) if self.includers.len() >= INCLUDE_DEPTH_LIMIT => {
                let message = format!("includes nest deeper than the limit of {INCLUDE_DEPTH_LIMIT}");
                self.stop(Diagnostic::error(header.span, message));
            }
            Ok(Some(found)) => self.read_header(found, header.span),
            Ok(None) => self.stop(Diagnostic::error(header.span, format!("cannot find the header `{}`", header.name))),
            Err(error) => self.stop(error),
        }
        Ok(())
    }

    fn read_header(&mut self, Found { file, system, next_folder }: Found, span: Span) {
        let is_guarded = self.headers.guards.get(&file.id).is_some_and(|&guard| self.macros[guard].is_some());
        if is_guarded || self.headers.is_once(&file) {
            return;
        }
        if self.headers.read.insert(file.id) {
            self.output.dependencies.push(Dependency { path: file.path.clone(), system });
        } else {
            self.charge(64 + file.text.len() / 2, span);
        }
        let mut header = OpenFile { next_folder, ..OpenFile::new(file, self.options) };
        header.lexer.system = system;
        self.enter(header);
    }

    pub(crate) fn header_name(&self, items: &[Item], asker: Item) -> Result<HeaderName> {
        let text = join(items.iter().copied(), self.names);
        let span = items.first().unwrap_or(&asker).token.span;
        let between = |open, close| text.strip_prefix(open)?.strip_suffix(close).filter(|name| !name.is_empty());
        match (between('"', '"').filter(|_| items.len() == 1), between('<', '>')) {
            (Some(name), _) => Ok(HeaderName { name: name.into(), quoted: true, span }),
            (_, Some(name)) => Ok(HeaderName { name: name.trim().into(), quoted: false, span }),
            _ => Err(Diagnostic::error(span, "expected a header name, as \"file.h\" or <file.h>")),
        }
    }

    pub(crate) fn find_header(&mut self, header: &HeaderName, next: bool) -> Result<Option<Found>> {
        let Options { quote_folders, user_folders, system_folders, .. } = self.options;
        let in_system = self.file.lexer.system;
        if header.quoted && !next || Path::new(&header.name).is_absolute() {
            let beside = self.file.lexer.file.path.with_file_name(&header.name);
            if let Some(file) = self.load(beside, header.span)? {
                return Ok(Some(Found { file, system: in_system, next_folder: None }));
            }
        }
        let usual = if header.quoted { 0 } else { quote_folders.len() };
        let first = self.file.next_folder.filter(|_| next).unwrap_or(usual);
        for (index, folder) in quote_folders.iter().chain(user_folders).chain(system_folders).enumerate().skip(first) {
            if let Some(file) = self.load(folder.join(&header.name), header.span)? {
                let system = in_system || index >= quote_folders.len() + user_folders.len();
                return Ok(Some(Found { file, system, next_folder: Some(index + 1) }));
            }
        }
        Ok(None)
    }

    fn load(&mut self, path: PathBuf, span: Span) -> Result<Option<Arc<File>>> {
        if let Some(known) = self.headers.lookups.get(&path) {
            return Ok(known.clone());
        }
        let file = match self.sources.load(&path) {
            Ok(file) => Some(file),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => None,
                _ => return Err(Diagnostic { span, ..Diagnostic::unreadable(&path, &error) }),
            },
        };
        self.headers.lookups.insert(path, file.clone());
        Ok(file)
    }
}
