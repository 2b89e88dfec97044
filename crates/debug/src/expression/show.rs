//! Values as text, in GDB's forms.

use isacc_bits::{mask, signed};
use isacc_cpu::MemoryId;
use isacc_ir::debug::{Scalar, Type, TypeId};

use super::{Evaluator, Site, Value};
use crate::{Outcome, inaccessible};

/// The most scalars or characters that one value shows, and the most elements that are looked at for it.
const MOST_SHOWN: usize = 200;
const MOST_READ: usize = 20_000;
const SHORTEST_REPEAT: usize = 10;
const DEEPEST: u32 = 20;

#[derive(Clone, Copy)]
struct Style {
    format: Option<char>,
    depth: u32,
}

/// How many more values may be shown, and looked at.
struct Budget {
    shown: usize,
    read: usize,
}

fn escaped(units: &[u64], quote: char) -> String {
    let bytes: Option<Vec<u8>> = units.iter().map(|&unit| unit.try_into().ok()).collect();
    let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    let letter = |code: u64, is_text: bool| match char::from_u32(code as u32).filter(|_| is_text || code < 0x80) {
        Some(letter) if letter == quote || letter == '\\' => format!("\\{letter}"),
        Some(letter @ ('\n' | '\t' | '\r')) => letter.escape_default().to_string(),
        Some(letter) if !letter.is_control() => letter.into(),
        _ => format!("\\{code:03o}"),
    };
    let inside: String = match text {
        Some(text) => text.chars().map(|code| letter(code.into(), true)).collect(),
        None => units.iter().map(|&code| letter(code, false)).collect(),
    };
    format!("{quote}{inside}{quote}")
}

impl Evaluator<'_, '_> {
    /// `format` is one of GDB's letters. A pointer that stands alone has its type before it.
    pub fn show(&mut self, value: Value, format: Option<char>, stands_alone: bool) -> Outcome<String> {
        if let Some(other) = format.filter(|&letter| !"xduotcasfz".contains(letter)) {
            return Err(format!("Undefined output format \"{other}\"."));
        }
        let text = self.text(value, Style { format, depth: 0 }, &mut Budget { shown: MOST_SHOWN, read: MOST_READ })?;
        let is_typed =
            self.types.target(value.of).is_some_and(|target| !self.is_character(target)) && value.site != Site::Lost;
        Ok(if is_typed && stands_alone && format.is_none() {
            format!("({}) {text}", self.types.name(value.of))
        } else {
            text
        })
    }

    fn is_character(&self, of: TypeId) -> bool {
        matches!(self.types.scalar(of), Some(Scalar::Character { .. }))
    }

    /// The string at an address, and the units that it takes.
    pub fn string(&self, memory: MemoryId, address: u64) -> (String, u64) {
        let units = self.machine.read_units(memory, address, MOST_SHOWN as u64);
        match units.iter().position(|&unit| unit == 0) {
            Some(length) => (escaped(&units[..length], '"'), length as u64 + 1),
            None if units.is_empty() => (format!("<error: {}>", inaccessible(address)), 1),
            None => (escaped(&units, '"') + "...", units.len() as u64),
        }
    }

    fn text(&mut self, value: Value, style: Style, budget: &mut Budget) -> Outcome<String> {
        let inner = Style { depth: style.depth + 1, ..style };
        budget.read = budget.read.saturating_sub(1);
        Ok(match (self.types.plain(value.of).clone(), value.site) {
            (_, Site::Lost) => "<optimized out>".into(),
            (Type::Void, _) => return Err("A pointer to void points to no value.".into()),
            (Type::Function { .. }, Site::Memory(address)) => {
                format!("{{{}}} {}", self.types.name(value.of), self.atlas.code_text(address))
            }
            (Type::Array { .. } | Type::Record { .. }, _) if style.depth >= DEEPEST || budget.read == 0 => {
                "{...}".into()
            }
            (Type::Array { element, length: Some(length) }, Site::Memory(address))
                if self.is_character(element) && style.format.is_none_or(|letter| letter == 's') =>
            {
                let mut units = self.units(self.atlas.cpu.data, address, length.min(MOST_SHOWN as u64 + 1))?;
                units.truncate(units.iter().rposition(|&unit| unit != 0).map_or(0, |last| last + 1));
                budget.shown = budget.shown.saturating_sub(1);
                escaped(&units[..units.len().min(MOST_SHOWN)], '"') + if units.len() > MOST_SHOWN { "..." } else { "" }
            }
            (Type::Array { element, length: Some(length) }, _) => {
                self.elements(value, element, length, inner, budget)?
            }
            (Type::Array { .. }, _) => self.decayed(value).and_then(|pointer| self.text(pointer, inner, budget))?,
            (Type::Record { .. }, _) => {
                let Some(members) = self.types.members(value.of).map(<[_]>::to_vec) else {
                    return Ok("<incomplete type>".into());
                };
                let mut parts = Vec::new();
                for member in &members {
                    let text = self.text(self.member_of(value, member), inner, budget)?;
                    parts.push(member.name.as_ref().map_or(text.clone(), |name| format!("{name} = {text}")));
                }
                format!("{{{}}}", parts.join(", "))
            }
            (of, _) => {
                budget.shown = budget.shown.saturating_sub(1);
                self.scalar(value, &of, style.format)?
            }
        })
    }

    fn elements(
        &mut self,
        array: Value,
        element: TypeId,
        length: u64,
        style: Style,
        budget: &mut Budget,
    ) -> Outcome<String> {
        let (mut runs, mut index) = (Vec::<(String, usize)>::new(), 0);
        while index < length && budget.shown > 0 && budget.read > 0 {
            let before = budget.shown;
            let text =
                self.text(self.part(array, element, index.wrapping_mul(self.types.size(element))), style, budget)?;
            match runs.last_mut().filter(|last| last.0 == text) {
                Some(last) if last.1 >= SHORTEST_REPEAT => (last.1, budget.shown) = (last.1 + 1, before),
                Some(last) => last.1 += 1,
                None => runs.push((text, 1)),
            }
            index += 1;
        }
        let part = |(text, count): (String, usize)| match count {
            SHORTEST_REPEAT.. => format!("{text} <repeats {count} times>"),
            _ => vec![text; count].join(", "),
        };
        let (parts, rest) = (Vec::from_iter(runs.into_iter().map(part)), if index < length { "..." } else { "" });
        Ok(format!("{{{}{rest}}}", parts.join(", ")))
    }

    fn scalar(&mut self, value: Value, of: &Type, format: Option<char>) -> Outcome<String> {
        let (bits, width, number) = (self.bits(value)?, self.types.width(value.of), self.number(value)?);
        let address = bits as u64;
        Ok(match (format.filter(|&letter| letter != 's' && letter != 'f'), of) {
            (Some('x'), _) => format!("{bits:#x}"),
            (Some('z'), _) => format!("0x{bits:00$x}", width.div_ceil(4) as usize),
            (Some('o'), _) => format!("0{bits:o}"),
            (Some('t'), _) => format!("{bits:b}"),
            (Some('u'), _) => bits.to_string(),
            (Some('d'), _) => signed(bits, width).to_string(),
            (Some('a'), _) if self.atlas.symbols.find(address).is_some() => self.atlas.code_text(address),
            (Some('a'), _) => self.atlas.data_text(address),
            (Some(_), _) | (None, Type::Scalar { kind: Scalar::Character { .. }, .. }) => {
                format!("{number} {}", escaped(&[(number as u128 & mask(width)) as u64], '\''))
            }
            (None, &Type::Pointer { target, .. }) if self.types.is_code(target) && bits != 0 => {
                self.atlas.code_text(address)
            }
            (None, &Type::Pointer { target, .. }) if self.is_character(target) && bits != 0 => {
                format!("{} {}", self.atlas.data_text(address), self.string(self.atlas.cpu.data, address).0)
            }
            (None, Type::Pointer { .. }) => self.atlas.data_text(address),
            (None, Type::Enumeration { values, .. })
                if let Some((name, _)) = values.iter().find(|value| value.1 == number) =>
            {
                name.clone()
            }
            (None, Type::Scalar { kind: Scalar::Boolean, .. }) if bits < 2 => (bits == 1).to_string(),
            (None, Type::Scalar { kind: Scalar::Float, .. }) => {
                let float = self.float(value)?;
                let text = if width < 64 { format!("{:?}", float as f32) } else { format!("{float:?}") };
                text.trim_end_matches(".0").into()
            }
            (None, _) => number.to_string(),
        })
    }
}
