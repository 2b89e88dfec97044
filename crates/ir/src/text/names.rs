//! Strings and the names of symbols, as they are printed and as they are looked up.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::reader::{Result, Word, is_name_character};
use crate::{Module, SymbolId};

pub(super) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'\n' => text += "\\n",
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b' '..=b'~' => text.push(byte.into()),
            _ => drop(write!(text, "\\{byte:02x}")),
        }
    }
    text + "\""
}

pub(super) fn symbol_name(module: Option<&Module>, id: SymbolId) -> String {
    match module.and_then(|module| module.symbols.get(id)).map(|symbol| &symbol.name) {
        Some(name) if !name.is_empty() && name.bytes().all(is_name_character) => format!("@{name}"),
        Some(name) => format!("@{}", quoted(name)),
        None => format!("@{id}"),
    }
}

/// A module while it is parsed.
pub(super) struct Scope {
    pub module: Module,
    pub names: FxHashMap<String, SymbolId>,
}

impl Scope {
    pub fn symbol(&self, word: Word) -> Result<SymbolId> {
        let name = word.symbol_name()?;
        self.names.get(&name).copied().ok_or_else(|| {
            word.error(format!("`{}` is not declared", word.text)).suggest(&name, self.names.keys().map(String::as_str))
        })
    }
}
