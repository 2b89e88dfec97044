//! The symbols of the unit being assembled.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use isacc_cpu::RelocationKind;
use isacc_object::{Binding, SectionId, SymbolKind};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::expression::{Expression, NameId};
use crate::item::Name;

/// A position that stays valid while gaps change size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub section: SectionId,
    /// The units of fixed content before it.
    pub offset: u64,
    /// The gaps before it.
    pub gaps: u32,
}

impl Place {
    pub fn after(self, units: u64) -> Place {
        Place { offset: self.offset + units, ..self }
    }
}

#[derive(Clone, Debug)]
pub enum Definition {
    Undefined,
    Label(Place),
    /// Never uses `Here`.
    Equated(Expression),
    Common {
        size: u64,
        alignment: u64,
    },
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: Name,
    pub definition: Definition,
    /// `None` until a directive says; the symbol is then local if defined, and global if not.
    pub binding: Option<Binding>,
    pub kind: SymbolKind,
    pub size: Option<(Expression, Span)>,
    /// It stays out of the object, and must be defined if it is used.
    pub temporary: bool,
    /// Where it was defined.
    pub span: Span,
}

impl Entry {
    pub fn is_exported(&self) -> bool {
        matches!(self.binding, Some(Binding::Global | Binding::Weak))
    }

    fn constant(&self) -> Option<i128> {
        match self.definition {
            Definition::Equated(Expression::Number(value)) if self.binding != Some(Binding::Weak) => Some(value),
            _ => None,
        }
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Undefined)
    }
}

#[derive(Default)]
pub struct Symbols {
    pub entries: PrimaryMap<NameId, Entry>,
    /// Counts the times that a name's value was asked for, which tells whether a line depends on any.
    pub uses: u64,
    by_name: FxHashMap<Name, NameId>,
    /// Each stands for something that only the linker knows of another symbol, such as its word in a table.
    /// They are never defined, so expressions treat them as they do any address from elsewhere.
    stand_ins: FxHashMap<NameId, (NameId, RelocationKind)>,
    /// For each numeric label, its last definition and the one that is awaited.
    numeric: FxHashMap<u64, (Option<NameId>, Option<NameId>)>,
}

impl Symbols {
    pub fn find(&self, name: &str) -> Option<NameId> {
        self.by_name.get(name).copied()
    }

    pub fn named(&mut self, name: &str) -> NameId {
        self.find(name).unwrap_or_else(|| {
            let id = self.unlisted(name, name.starts_with(".L"));
            self.by_name.insert(self.entries[id].name.clone(), id);
            id
        })
    }

    /// A symbol that no name leads to; `name` is for messages and the object.
    pub fn unlisted(&mut self, name: &str, temporary: bool) -> NameId {
        self.entries.push(Entry {
            name: name.into(),
            definition: Definition::Undefined,
            binding: None,
            kind: SymbolKind::Unknown,
            size: None,
            temporary,
            span: Span::NONE,
        })
    }

    pub fn stand_in(&mut self, original: NameId, kind: RelocationKind) -> NameId {
        let id = self.unlisted(&self[original].name.clone(), true);
        self.stand_ins.insert(id, (original, kind));
        id
    }

    /// The symbol that a relocation names for this one, and how.
    pub fn original(&self, id: NameId) -> (NameId, RelocationKind) {
        self.stand_ins.get(&id).copied().unwrap_or((id, RelocationKind::Address))
    }

    pub fn define(&mut self, id: NameId, definition: Definition, span: Span) -> Result<(), Diagnostic> {
        let entry = &mut self.entries[id];
        if entry.is_defined() {
            let error = Diagnostic::error(span, format!("`{}` is already defined", entry.name));
            return Err(if entry.span == Span::NONE { error } else { error.note_at(entry.span, "first defined here") });
        }
        (entry.definition, entry.span) = (definition, span);
        Ok(())
    }

    /// Gives a name a value. Uses of an earlier value keep it, through a symbol that loses the name.
    pub fn assign(&mut self, name: &str, value: Expression, span: Span) -> Result<(), Diagnostic> {
        // Skipping hidden links keeps `n = n + 1` from growing a chain.
        let value = match value {
            Expression::Symbol(other, addend)
                if !self[other].is_exported()
                    && let Definition::Equated(earlier @ Expression::Symbol(..)) = &self[other].definition =>
            {
                earlier.clone().plus(addend.into())
            }
            value => value,
        };
        let mut id = self.named(name);
        if let Definition::Equated(_) = self[id].definition {
            let successor = Entry { definition: Definition::Undefined, ..self[id].clone() };
            (self[id].temporary, self[id].binding) = (true, None);
            id = self.entries.push(successor);
            self.by_name.insert(self.entries[id].name.clone(), id);
        }
        self.define(id, Definition::Equated(value), span)
    }

    /// Frees a symbol's name for another. What already refers to the symbol still does.
    pub fn retire(&mut self, id: NameId) {
        if self.find(&self[id].name) == Some(id) {
            self.by_name.remove(&self.entries[id].name);
            self[id].binding = None;
        }
    }

    /// What a name stands for at this point of the source.
    pub fn value(&mut self, name: &str) -> Expression {
        self.uses += 1;
        let id = self.named(name);
        self[id].constant().map_or(Expression::Symbol(id, 0), Expression::Number)
    }

    pub fn is_constant(&self, name: &str) -> bool {
        self.find(name).is_some_and(|id| self[id].constant().is_some())
    }

    /// The symbol for `1b`.
    pub fn backward(&mut self, number: u64) -> Option<NameId> {
        self.uses += 1;
        self.numeric.get(&number)?.0
    }

    /// The symbol for `1f`.
    pub fn forward(&mut self, number: u64) -> NameId {
        self.uses += 1;
        self.numeric.get(&number).and_then(|labels| labels.1).unwrap_or_else(|| {
            let id = self.unlisted(&format!("{number}f"), true);
            self.numeric.entry(number).or_default().1 = Some(id);
            id
        })
    }

    /// The symbol that `1:` defines.
    pub fn next_numeric(&mut self, number: u64) -> NameId {
        let id = self.forward(number);
        self.numeric.insert(number, (Some(id), None));
        id
    }
}

impl Index<NameId> for Symbols {
    type Output = Entry;

    fn index(&self, id: NameId) -> &Entry {
        &self.entries[id]
    }
}

impl IndexMut<NameId> for Symbols {
    fn index_mut(&mut self, id: NameId) -> &mut Entry {
        &mut self.entries[id]
    }
}
