//! Nested scopes. Each name has one current meaning, found by index; leaving a scope restores
//! the meanings that it hid.

use cranelift_entity::SecondaryMap;
use isacc_preprocess::Name;
use isacc_source::Span;

use super::Checker;
use crate::tree::{EntityId, Storage};
use crate::types::Type;

/// What an ordinary identifier means.
#[derive(Clone, Copy)]
pub enum Binding {
    Entity(EntityId),
    Typedef(Type),
    Enumerator(i128, Type),
}

struct Entry<T> {
    name: Name,
    meaning: T,
    hides: Option<u32>,
}

pub struct Scoped<T> {
    current: SecondaryMap<Name, Option<u32>>,
    entries: Vec<Entry<T>>,
    /// Where the entries of each open scope start, apart from the file's.
    starts: Vec<usize>,
}

impl<T> Default for Scoped<T> {
    fn default() -> Scoped<T> {
        Scoped { current: SecondaryMap::new(), entries: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Scoped<T> {
    fn start(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    pub fn find(&self, name: Name) -> Option<T> {
        self.current[name].map(|index| self.entries[index as usize].meaning)
    }

    /// Looks in the innermost scope alone.
    pub fn find_here(&self, name: Name) -> Option<T> {
        self.current[name].filter(|&index| index as usize >= self.start()).and_then(|_| self.find(name))
    }

    pub fn bind(&mut self, name: Name, meaning: T) {
        let hides = self.current[name].replace(self.entries.len() as u32);
        self.entries.push(Entry { name, meaning, hides });
    }

    pub fn names(&self) -> impl Iterator<Item = Name> + '_ {
        self.entries.iter().map(|entry| entry.name)
    }

    /// What the innermost scope declares.
    pub fn here(&self) -> impl Iterator<Item = (Name, T)> + '_ {
        self.entries[self.start()..].iter().map(|entry| (entry.name, entry.meaning))
    }

    fn open(&mut self) {
        self.starts.push(self.entries.len());
    }

    fn close(&mut self) {
        for entry in self.entries.drain(self.starts.pop().unwrap_or(0)..).rev() {
            self.current[entry.name] = entry.hides;
        }
    }
}

impl Checker<'_> {
    pub fn is_file_scope(&self) -> bool {
        self.scope_guards.is_empty()
    }

    pub fn open_scope(&mut self) {
        self.scope_guards.push(self.guard);
        self.ordinary.open();
        self.tags.open();
        self.local_labels.open();
    }

    /// The variables without linkage that the innermost scope declares.
    pub(super) fn locals_here(&self) -> impl Iterator<Item = EntityId> + '_ {
        self.ordinary.here().filter_map(|(_, binding)| match binding {
            Binding::Entity(id) if matches!(self.tree[id].storage, Storage::Automatic | Storage::Unlinked) => Some(id),
            _ => None,
        })
    }

    /// Those variables, each with the text of its scope, if a debugger is to know them.
    pub fn variables_here(&self, text: Span) -> Vec<(EntityId, Span)> {
        if self.options.describes { self.locals_here().map(|id| (id, text)).collect() } else { Vec::new() }
    }

    pub fn close_scope(&mut self) {
        self.guard = self.scope_guards.pop().flatten();
        self.ordinary.close();
        self.tags.close();
        self.local_labels.close();
    }
}
