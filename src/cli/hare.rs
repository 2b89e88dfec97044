//! The host's side of a Hare build: folders, and `HAREPATH`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Whether an input is for Hare's driver: a `.ha` file, a folder or, for tests, the name of a module.
pub fn is_root(path: &Path, is_test: bool) -> bool {
    path.is_dir() || path.extension().map_or(is_test, |extension| extension.eq_ignore_ascii_case("ha"))
}

pub fn search_path() -> Vec<PathBuf> {
    let folders = env::var_os("HAREPATH").map_or(Vec::new(), |path| env::split_paths(&path).collect());
    folders.into_iter().filter(|folder| !folder.as_os_str().is_empty()).collect()
}

pub fn list(folder: &Path) -> io::Result<Vec<(String, bool)>> {
    let describe = |entry: fs::DirEntry| {
        let kind = entry.file_type()?;
        Ok((entry.file_name().to_string_lossy().into(), kind.is_dir() || kind.is_symlink() && entry.path().is_dir()))
    };
    fs::read_dir(folder)?.map(|entry| describe(entry?)).collect()
}
