//! What tells types apart: to the program, a tag; to the programmer, a spelling.

use rustc_hash::FxHashSet;

use super::{Flexible, Kind, Length, NamedId, Type, Types, Variadic};

/// 32-bit FNV-1a.
#[derive(Clone, Copy)]
struct Hash(u32);

impl Hash {
    /// Starts with the ABI's number for a kind of type.
    fn of_kind(number: u8) -> Hash {
        Hash(2166136261).with([number])
    }

    fn with(self, bytes: impl AsRef<[u8]>) -> Hash {
        Hash(bytes.as_ref().iter().fold(self.0, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(16777619)))
    }
}

/// A type in a message is cut short after about this many characters.
const LONGEST_SPELLING: usize = 200;

impl Types {
    /// The number that stands for a member in a tagged union.
    pub fn tag(&self, of: Type) -> u32 {
        *self.entries[of].tag.get_or_init(|| self.hash(of).0)
    }

    fn hash(&self, of: Type) -> Hash {
        let then = |hash: Hash, of: &Type| hash.with(self.tag(*of).to_le_bytes());
        let name = |hash, named: NamedId| {
            self.named[named].name.rsplit("::").fold(hash, |hash: Hash, part| hash.with(part).with([0]))
        };
        match self.kind(of) {
            &Kind::Alias(named) => name(Hash::of_kind(24), named),
            Kind::Array(element, length) => {
                let count = if let Length::Known(count) = *length { count } else { u64::MAX };
                then(Hash::of_kind(25), element).with(count.to_le_bytes()).with([0; 4])
            }
            &Kind::Enum(named, storage) => name(Hash::of_kind(26).with([storage.0 as u8]), named),
            Kind::Function(prototype) => {
                let hash = then(Hash::of_kind(27), &prototype.result).with([prototype.variadic as u8]);
                prototype.parameters.iter().fold(hash, then)
            }
            Kind::Pointer { target, nullable } => then(Hash::of_kind(28).with([u8::from(*nullable)]), target),
            Kind::Slice(element) => then(Hash::of_kind(29), element),
            Kind::Record(record) => {
                let hash = Hash::of_kind(if record.is_union { 33 } else { 30 });
                let hash = hash.with(self.size(of).unwrap_or(u64::MAX).to_le_bytes());
                record.fields.iter().zip(&self.layout(of).offsets).fold(hash, |hash, ((name, of), offset)| {
                    then(hash.with(name.as_deref().unwrap_or("")), of).with(offset.to_le_bytes())
                })
            }
            Kind::Tagged(members) => {
                let mut members = members.to_vec();
                members.sort_by_key(|&member| self.tag(member));
                members.iter().fold(Hash::of_kind(31), then)
            }
            Kind::Tuple(parts) => parts.iter().fold(Hash::of_kind(32), then),
            Kind::VariadicList => Hash::of_kind(34),
            Kind::Error(inner) => then(Hash::of_kind(38), inner),
            _ => Hash::of_kind(of.0 as u8),
        }
    }

    /// A named type that is written in this one and that its module does not export.
    pub fn private_part(&self, of: Type) -> Option<Type> {
        let (mut pending, mut seen) = (vec![of], FxHashSet::default());
        while let Some(of) = pending.pop() {
            match self.kind(of) {
                _ if !seen.insert(of) => {}
                &Kind::Alias(named) | &Kind::Enum(named, _) if !self.named[named].exported => return Some(of),
                &Kind::Error(part)
                | &Kind::Pointer { target: part, .. }
                | &Kind::Slice(part)
                | &Kind::Array(part, _) => {
                    pending.push(part);
                }
                Kind::Record(record) => pending.extend(record.fields.iter().map(|&(_, of)| of)),
                Kind::Tuple(parts) | Kind::Tagged(parts) => pending.extend(parts.iter()),
                Kind::Function(prototype) => pending.extend(prototype.parameters.iter().chain([&prototype.result])),
                _ => {}
            }
        }
        None
    }

    /// For a message: the type in backquotes, or what kind of literal has it.
    pub fn show(&self, of: Type) -> String {
        match self.flexible(of) {
            Some(Flexible::Integer(least, greatest)) if least == greatest => format!("the integer {least}"),
            Some(Flexible::Integer(least, greatest)) => format!("integers from {least} to {greatest}"),
            Some(Flexible::Rune(_)) => "a rune literal".into(),
            Some(Flexible::Float) => "a floating literal".into(),
            None => {
                let mut text = String::from("`");
                self.spell(of, &mut text);
                text + "`"
            }
        }
    }

    fn spell_list(&self, parts: impl Iterator<Item = (String, Type)>, separator: &str, text: &mut String) {
        for (index, (prefix, part)) in parts.enumerate() {
            *text += if index == 0 { "" } else { separator };
            if text.len() > LONGEST_SPELLING {
                return text.push('…');
            }
            *text += &prefix;
            self.spell(part, text);
        }
    }

    fn spell(&self, of: Type, text: &mut String) {
        let unnamed = |parts: &[Type]| Vec::from_iter(parts.iter().map(|&part| (String::new(), part))).into_iter();
        let (prefix, last) = match self.kind(of) {
            &Kind::Alias(named) | &Kind::Enum(named, _) => return *text += &self.named[named].name,
            &Kind::Error(inner) => ("!".into(), inner),
            &Kind::Pointer { target, nullable } => (if nullable { "nullable *" } else { "*" }.into(), target),
            &Kind::Slice(element) => ("[]".into(), element),
            &Kind::Array(element, Length::Known(count)) => (format!("[{count}]"), element),
            &Kind::Array(element, Length::Unbounded) => ("[*]".into(), element),
            &Kind::Array(element, _) => ("[_]".into(), element),
            Kind::Record(record) => {
                *text += if record.is_union { "union { " } else { "struct { " };
                let label = |name: &Option<_>| name.as_ref().map_or(String::new(), |name| format!("{name}: "));
                self.spell_list(record.fields.iter().map(|(name, of)| (label(name), *of)), ", ", text);
                return *text += " }";
            }
            kind @ (Kind::Tuple(parts) | Kind::Tagged(parts)) => {
                *text += "(";
                self.spell_list(unnamed(parts), if matches!(kind, Kind::Tuple(_)) { ", " } else { " | " }, text);
                return *text += ")";
            }
            Kind::Function(prototype) => {
                *text += "fn(";
                self.spell_list(unnamed(&prototype.parameters), ", ", text);
                (if prototype.variadic == Variadic::No { ") " } else { "...) " }.into(), prototype.result)
            }
            _ => return *text += self.default_of(of).builtin_name().unwrap_or_default(),
        };
        *text += &prefix;
        self.spell(last, text);
    }
}
