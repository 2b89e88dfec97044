//! Types in messages.

use crate::tree::Declarations;
use crate::types::{Head, TypeId, Types};

/// The length at which a type is cut short.
const LONGEST_SHOWN: usize = 200;

/// Types as a program would write them, with the same letter for the same variable.
pub fn show<const COUNT: usize>(types: &Types, declarations: &Declarations, ids: [TypeId; COUNT]) -> [String; COUNT] {
    let mut printer = Printer { types, declarations, letters: Vec::new() };
    ids.map(|id| {
        let mut text = String::new();
        printer.write(id, &mut text);
        text
    })
}

struct Printer<'a> {
    types: &'a Types,
    declarations: &'a Declarations,
    /// The variables so far, in the order of the alphabet.
    letters: Vec<TypeId>,
}

impl Printer<'_> {
    fn write(&mut self, id: TypeId, text: &mut String) {
        let name = match self.types.head(id) {
            Some(Head::Int) => "Int",
            Some(Head::String) => "String",
            Some(Head::Function) => "->",
            Some(Head::Data(data)) => &self.declarations.data[data].name,
            None => return self.variable(self.types.find(id), text),
        };
        if self.types.arguments(id).is_empty() {
            return text.push_str(name);
        }
        text.extend(["(", name]);
        for &argument in self.types.arguments(id) {
            text.push(' ');
            if text.len() > LONGEST_SHOWN {
                text.push_str("...");
                break;
            }
            self.write(argument, text);
        }
        text.push(')');
    }

    fn variable(&mut self, id: TypeId, text: &mut String) {
        let index = self.letters.iter().position(|&known| known == id).unwrap_or(self.letters.len());
        self.letters.extend((index == self.letters.len()).then_some(id));
        text.push(char::from(b'a' + (index % 26) as u8));
        text.push_str(&"'".repeat(index / 26));
    }
}
