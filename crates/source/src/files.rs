//! The set of files that one build has read, and places within them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

/// Identifies a file within its [`Sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in a file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    /// Tells apart the copies that a compiler makes of the same text; 0 for the original.
    pub copy: u32,
}

impl Span {
    /// The place of something that no user wrote.
    pub const NONE: Span = Span { file: FileId(u32::MAX), start: 0, end: 0, copy: 0 };

    pub fn new(file: FileId, start: usize, end: usize) -> Span {
        Span { file, start: start as u32, end: end as u32, copy: 0 }
    }

    /// Whether the text of `inner` starts within this one's.
    pub fn holds(self, inner: Span) -> bool {
        self.file == inner.file && (self.start..self.end).contains(&inner.start)
    }

    /// The span that reaches from this one to the end of `last`, if that follows in the same file.
    pub fn to(self, last: Span) -> Span {
        if self.file == last.file && self.start <= last.end { Span { end: last.end, ..self } } else { self }
    }
}

impl Default for Span {
    fn default() -> Span {
        Span::NONE
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A file as text, without a byte-order mark and with `\n` line ends.
#[derive(Debug)]
pub struct File {
    pub id: FileId,
    pub path: PathBuf,
    pub text: String,
    /// Some bytes were not valid text and became U+FFFD. That is harmless in a comment, but
    /// a reader must refuse the character where it would change the output, as in a string.
    pub lossy: bool,
    line_starts: OnceLock<Vec<u32>>,
}

impl File {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    /// The number of the line that holds a byte offset.
    pub fn line_number(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_number(offset);
        let start = self.line_starts()[line as usize - 1] as usize;
        let end = self.text.floor_char_boundary(offset as usize);
        Position { line, column: self.text[start..end].chars().count() as u32 + 1 }
    }

    /// The text of a line, without its line end; empty past the end of the file.
    pub fn line(&self, number: u32) -> &str {
        let start = self.line_starts().get((number as usize).wrapping_sub(1));
        start.and_then(|&start| self.text[start as usize..].lines().next()).unwrap_or("")
    }
}

/// Where file contents come from. The libraries do no input of their own.
pub trait Loader: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryLoader(pub BTreeMap<PathBuf, Vec<u8>>);

impl Loader for MemoryLoader {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl<Read: Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync> Loader for Read {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// Every file of a build. Threads share it by reference.
pub struct Sources {
    loader: Box<dyn Loader>,
    files: RwLock<Vec<Arc<File>>>,
    loaded: RwLock<BTreeMap<PathBuf, Arc<File>>>,
}

impl Default for Sources {
    fn default() -> Sources {
        Sources::new(MemoryLoader::default())
    }
}

impl Sources {
    /// The longest text file accepted, which keeps offsets within 32 bits.
    const LONGEST_FILE: usize = 1 << 30;

    pub fn new(loader: impl Loader + 'static) -> Sources {
        Sources { loader: Box::new(loader), files: RwLock::default(), loaded: RwLock::default() }
    }

    /// Reads a text file, once however often it is asked for.
    pub fn load(&self, path: &Path) -> io::Result<Arc<File>> {
        if let Some(file) = self.loaded.read().unwrap_or_else(PoisonError::into_inner).get(path) {
            return Ok(file.clone());
        }
        let bytes = self.read_bytes(path)?;
        if bytes.len() > Self::LONGEST_FILE {
            return Err(io::Error::other("a source file may be at most 1 GiB"));
        }
        let file = self.add(path, bytes);
        let mut loaded = self.loaded.write().unwrap_or_else(PoisonError::into_inner);
        Ok(loaded.entry(path.to_owned()).or_insert(file).clone())
    }

    /// Reads a binary file.
    pub fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.loader.read(path)
    }

    /// Registers text that did not come from the loader.
    pub fn add(&self, path: impl Into<PathBuf>, bytes: impl AsRef<[u8]>) -> Arc<File> {
        let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes.as_ref());
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() };
        let mut files = self.files.write().unwrap_or_else(PoisonError::into_inner);
        let id = FileId(files.len() as u32);
        let file = Arc::new(File { id, path: path.into(), text, lossy, line_starts: OnceLock::new() });
        files.push(file.clone());
        file
    }

    /// The files that have come from the loader so far, in the order of their paths.
    pub fn loaded(&self) -> Vec<Arc<File>> {
        self.loaded.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    /// The file of a span; `None` for [`Span::NONE`].
    pub fn file(&self, id: FileId) -> Option<Arc<File>> {
        self.files.read().unwrap_or_else(PoisonError::into_inner).get(id.0 as usize).cloned()
    }
}
