//! Types as a programmer writes them, for diagnostics.

use isacc_preprocess::{Name, Names};

use super::{Integer, Kind, Length, Precision, Qualifiers, Rank, Type, Types};

/// Parameter lists nested deeper than this are shown as `(...)`, which keeps the text short.
const DEEPEST_PARAMETERS: u32 = 3;

impl Integer {
    pub fn name(self) -> String {
        let sign = if self.signed { "" } else { "unsigned " };
        match self.rank {
            Rank::Bool => "_Bool".into(),
            Rank::PlainChar => "char".into(),
            Rank::Char if self.signed => "signed char".into(),
            Rank::Char => "unsigned char".into(),
            Rank::Short => format!("{sign}short"),
            Rank::Int => format!("{sign}int"),
            Rank::Long => format!("{sign}long"),
            Rank::LongLong => format!("{sign}long long"),
            Rank::Field => format!("{sign}long long : {}", self.width),
            Rank::Precise => format!("{sign}_BitInt({})", self.width),
        }
    }
}

impl Qualifiers {
    /// The keywords, each followed by a space.
    pub fn words(self) -> String {
        let all = [
            (Self::CONST, "const "),
            (Self::VOLATILE, "volatile "),
            (Self::RESTRICT, "restrict "),
            (Self::ATOMIC, "_Atomic "),
        ];
        all.iter().filter(|(qualifier, _)| self.contains(*qualifier)).map(|(_, word)| *word).collect()
    }
}

impl Types {
    pub fn show(&self, of: Type, names: &Names) -> String {
        self.declaration(of, String::new(), names, 0)
    }

    fn declaration(&self, of: Type, inner: String, names: &Names, depth: u32) -> String {
        let tagged =
            |word: &str, tag: Option<Name>| format!("{word} {}", tag.map_or("(unnamed)", |tag| names.text(tag)));
        let bound = if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        let base = match self.kind(of) {
            _ if of.plain() == Type::NULL_POINTER => "nullptr_t".into(),
            Kind::Pointer(target) => {
                let inner = format!("*{}{inner}", of.qualifiers.words());
                return self.declaration(target, inner.trim_end().into(), names, depth);
            }
            Kind::Array(element, length) => {
                let inner = match length {
                    Length::Fixed(length) => format!("{bound}[{length}]"),
                    Length::Unknown => format!("{bound}[]"),
                    Length::Variable(_) => format!("{bound}[*]"),
                };
                return self.declaration(element.qualified(of.qualifiers), inner, names, depth);
            }
            Kind::Function(id) => {
                let prototype = &self.prototypes[id];
                let shown = if depth < DEEPEST_PARAMETERS { &prototype.parameters[..] } else { &[] };
                let mut list: Vec<String> = shown
                    .iter()
                    .map(|&parameter| self.declaration(parameter, String::new(), names, depth + 1))
                    .collect();
                if prototype.variadic || shown.len() < prototype.parameters.len() {
                    list.push("...".into());
                } else if list.is_empty() && prototype.declared {
                    list.push("void".into());
                }
                return self.declaration(prototype.result, format!("{bound}({})", list.join(", ")), names, depth);
            }
            Kind::Void => "void".into(),
            Kind::Integer(integer) => integer.name(),
            Kind::Float(Precision::Float) => "float".into(),
            Kind::Float(Precision::Double) => "double".into(),
            Kind::Float(Precision::LongDouble) => "long double".into(),
            Kind::Enum(id) => tagged("enum", self.enums[id].tag),
            Kind::Record(id) => {
                tagged(if self.records[id].is_union { "union" } else { "struct" }, self.records[id].tag)
            }
        };
        let space = if inner.is_empty() || inner.starts_with('[') { "" } else { " " };
        format!("{}{base}{space}{inner}", of.qualifiers.words())
    }
}
