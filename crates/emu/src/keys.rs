//! Keys, apart from any keyboard's codes, and scripts that type them.

use std::collections::VecDeque;
use std::str::FromStr;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Key {
    /// Printable ASCII.
    Character(u8),
    Enter,
    Backspace,
    Tab,
    Escape,
    Delete,
    Up,
    Down,
    Left,
    Right,
}

impl Key {
    pub const NAMED: [(&str, Key); 9] = [
        ("enter", Key::Enter),
        ("backspace", Key::Backspace),
        ("tab", Key::Tab),
        ("escape", Key::Escape),
        ("delete", Key::Delete),
        ("up", Key::Up),
        ("down", Key::Down),
        ("left", Key::Left),
        ("right", Key::Right),
    ];

    /// The key that types a character.
    pub fn typing(character: char) -> Option<Key> {
        Some(match character {
            ' '..='~' => Key::Character(character as u8),
            '\n' | '\r' => Key::Enter,
            '\t' => Key::Tab,
            '\x08' => Key::Backspace,
            '\x1b' => Key::Escape,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyEvent {
    pub key: Key,
    pub is_press: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    Event(KeyEvent),
    /// Nothing now, but more may come.
    Waiting,
    Finished,
}

/// Keys to type, and pauses. Its text form has the escapes `\n \r \t \b \e \\`, `\{NAME}` and `\{wait MILLISECONDS}`.
#[derive(Clone, Debug, Default)]
pub struct Script {
    entries: VecDeque<Entry>,
    resumes: Duration,
}

#[derive(Clone, Copy, Debug)]
enum Entry {
    Event(KeyEvent),
    Wait(Duration),
}

impl Script {
    /// Appends a press and a release.
    pub fn strike(&mut self, key: Key) {
        self.entries.extend([true, false].map(|is_press| Entry::Event(KeyEvent { key, is_press })));
    }

    /// A pause begins when it is reached.
    pub fn next(&mut self, elapsed: Duration) -> Typing {
        if elapsed < self.resumes {
            return Typing::Waiting;
        }
        match self.entries.pop_front() {
            Some(Entry::Event(event)) => Typing::Event(event),
            Some(Entry::Wait(pause)) => {
                self.resumes = elapsed.saturating_add(pause);
                Typing::Waiting
            }
            None => Typing::Finished,
        }
    }

    fn push_named(&mut self, name: &str) -> Result<(), String> {
        if let Some(milliseconds) = name.strip_prefix("wait ").and_then(|number| number.trim().parse().ok()) {
            self.entries.push_back(Entry::Wait(Duration::from_millis(milliseconds)));
        } else if let Some(&(_, key)) = Key::NAMED.iter().find(|known| known.0 == name) {
            self.strike(key);
        } else {
            let names = Key::NAMED.map(|(name, _)| name).join(", ");
            return Err(format!("`\\{{{name}}}` is not a key; the names are {names} and `wait MILLISECONDS`"));
        }
        Ok(())
    }
}

impl FromStr for Script {
    type Err = String;

    fn from_str(text: &str) -> Result<Script, String> {
        let mut script = Script::default();
        let text = text.replace("\r\n", "\n");
        let mut rest = text.chars();
        while let Some(character) = rest.next() {
            let character = match (character, if character == '\\' { rest.next() } else { None }) {
                ('\\', Some('n' | 'r')) => '\n',
                ('\\', Some('t')) => '\t',
                ('\\', Some('b')) => '\x08',
                ('\\', Some('e')) => '\x1b',
                ('\\', Some('{')) => {
                    let (name, after) = rest.as_str().split_once('}').ok_or("`\\{` lacks its `}`")?;
                    script.push_named(name)?;
                    rest = after.chars();
                    continue;
                }
                (_, None | Some('\\')) => character,
                (_, Some(other)) => return Err(format!("`\\{other}` is not an escape; write `\\\\` for a backslash")),
            };
            script.strike(Key::typing(character).ok_or_else(|| format!("no key types {character:?}"))?);
        }
        Ok(script)
    }
}
