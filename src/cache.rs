//! Results kept on disk between runs. Whatever goes wrong with them costs only time.

use std::fs;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

/// A folder of results that one build of the running program made. Programs and threads may share it.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    program: PathBuf,
    /// Tells this build of the program from others.
    build: u128,
}

pub(crate) fn digest(contents: impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    contents.hash(&mut hasher);
    hasher.digest128()
}

impl Cache {
    /// `None` if the running program cannot be identified. The folder is made when it is first written to.
    pub fn new(folder: impl Into<PathBuf>) -> Option<Cache> {
        let program = std::env::current_exe().ok()?;
        let metadata = fs::metadata(&program).ok()?;
        Some(Cache { folder: folder.into(), program, build: digest((metadata.len(), metadata.modified().ok()?)) })
    }

    /// The folder that `ISACC_CACHE` names, or else one in the user's usual place. If that variable is empty there is none.
    pub fn usual() -> Option<Cache> {
        let folder =
            std::env::var_os("ISACC_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("isacc")))?;
        Cache::new(folder).filter(|cache| !cache.folder.as_os_str().is_empty())
    }

    /// An entry has one file whatever it was made from, so stale results do not pile up.
    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{:032x}", digest((&self.program, name))))
    }

    fn seal(&self, inputs: u128, contents: &[u8]) -> [u8; 16] {
        digest((self.build, inputs, xxh3_128_with_seed(contents, 0))).to_le_bytes()
    }

    /// The contents of an entry, if it is whole and was made from inputs with this [`digest`].
    pub(crate) fn get(&self, name: &str, inputs: u128) -> Option<Vec<u8>> {
        let mut contents = fs::read(self.path(name)).ok()?;
        let seal = contents.split_off(contents.len().checked_sub(16)?);
        (seal == self.seal(inputs, &contents)).then_some(contents)
    }

    pub(crate) fn put(&self, name: &str, inputs: u128, contents: &[u8]) {
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(&[contents, &self.seal(inputs, contents)].concat())?;
            Ok(file.into_temp_path().persist(self.path(name))?)
        };
        _ = write();
    }
}

/// One result, which is never found where there is no cache.
pub(crate) struct Entry<'a> {
    pub cache: Option<&'a Cache>,
    /// Says what the entry is about, so that a new one replaces the old.
    pub name: String,
    pub inputs: u128,
}

impl Entry<'_> {
    pub fn recall(&self) -> Option<Vec<u8>> {
        self.cache?.get(&self.name, self.inputs)
    }

    pub fn keep(&self, contents: &[u8]) {
        self.cache.inspect(|cache| cache.put(&self.name, self.inputs, contents));
    }
}
