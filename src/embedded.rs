//! The descriptions and runtime sources inside the binary. To every stage they are ordinary
//! files, in a folder that no disk has.

use std::io;
use std::path::{Path, PathBuf};

use isacc_source::{Loader, Sources};

// `FILES` by path, and the runtime's `DEFINITIONS` and `LINUX_DEFINITIONS` by name; all sorted.
include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

const FOLDER: &str = "<isacc>";

fn look_up<Value: Copy>(table: &[(&str, Value)], key: &str) -> Option<Value> {
    table.binary_search_by_key(&key, |&(key, _)| key).ok().map(|index| table[index].1)
}

pub(crate) fn path(name: &str) -> PathBuf {
    format!("{FOLDER}/{name}").into()
}

/// Whether a path in a diagnostic or a list of dependencies is that of a file inside isacc.
pub fn is_built_in(path: &Path) -> bool {
    path.starts_with(FOLDER)
}

/// Sources that hold the built-in files, and get all others from `loader`.
pub fn sources(loader: impl Loader + 'static) -> Sources {
    Sources::new(move |path: &Path| {
        let Ok(inside) = path.strip_prefix(FOLDER) else { return loader.read(path) };
        let mut parts = Vec::new();
        for part in inside {
            if part != ".." || parts.pop().is_none() {
                parts.push(part.to_string_lossy());
            }
        }
        look_up(FILES, &parts.join("/")).map(Vec::from).ok_or_else(|| io::ErrorKind::NotFound.into())
    })
}

/// The names in a built-in folder, each with whether it is a folder itself.
pub(crate) fn list(folder: &Path) -> Vec<(String, bool)> {
    let inside = FILES.iter().filter_map(|(name, _)| {
        let mut rest = Path::new(name).strip_prefix(folder.strip_prefix(FOLDER).ok()?).ok()?.iter();
        Some((rest.next()?.to_string_lossy().into_owned(), rest.next().is_some()))
    });
    let mut entries = Vec::from_iter(inside);
    entries.dedup();
    entries
}

/// The names of the built-in CPUs, in order.
pub fn built_in_targets() -> impl Iterator<Item = &'static str> {
    let names = FILES.iter().filter_map(|(path, _)| path.strip_prefix("targets/")?.strip_suffix(".cpu"));
    names.filter(|name| !name.contains('/'))
}

/// Where [`sources`] has the description of a built-in CPU.
pub fn built_in_description(name: &str) -> Option<PathBuf> {
    built_in_targets().any(|known| known == name).then(|| path(&format!("targets/{name}.cpu")))
}

/// The file of the runtime that may define a symbol; its `#if`s have the last word.
pub(crate) fn runtime_file(symbol: &str, is_process: bool) -> Option<&'static str> {
    look_up(LINUX_DEFINITIONS, symbol).filter(|_| is_process).or_else(|| look_up(DEFINITIONS, symbol))
}
