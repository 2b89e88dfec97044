//! The names of a description's registers.

use std::rc::Rc;

use isacc_cpu::{Cpu, RegisterFileId};
use rustc_hash::FxHashMap;

use crate::cursor::{Cursor, is_word};

/// The files that have a register of some name, with its number in each.
pub type Numbers = Rc<[(RegisterFileId, u32)]>;

pub struct RegisterNames<'a>(FxHashMap<&'a str, Numbers>);

impl<'a> RegisterNames<'a> {
    pub fn new(cpu: &'a Cpu) -> RegisterNames<'a> {
        let mut names = FxHashMap::<_, Vec<_>>::default();
        for (id, file) in &cpu.files {
            for member in &file.members {
                member.names.iter().for_each(|name| names.entry(&name[..]).or_default().push((id, member.number)));
            }
        }
        RegisterNames(names.into_iter().map(|(name, numbers)| (name, numbers.into())).collect())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn all(&self) -> impl Iterator<Item = (&'a str, &Numbers)> {
        self.0.iter().map(|(&name, numbers)| (name, numbers))
    }

    pub fn numbers(&self, name: &str) -> Option<&Numbers> {
        self.0.get(name)
    }

    pub fn number(&self, name: &str, file: RegisterFileId) -> Option<u32> {
        self.0.get(name)?.iter().find(|entry| entry.0 == file).map(|entry| entry.1)
    }
}

/// A register's name may start with a sign, as `%eax` and `$t0` do.
pub fn register_word<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let start = cursor.position;
    cursor.position += usize::from(cursor.ahead(0).is_ascii_punctuation());
    cursor.take_while(|byte| byte != b'.' && is_word(byte));
    &cursor.text[start..cursor.position]
}
