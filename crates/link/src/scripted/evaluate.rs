//! Evaluates expressions during one pass over a script.
//!
//! As in GNU ld, a value is a plain number, an address, or an offset in a section. The difference shows within an
//! output section, where `. = 0x100` means 0x100 past the section's start.

use isacc_object::{PlacedSection, elf};
use isacc_source::{Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashMap;

use crate::layout::{Address, Layout, align};
use crate::resolve::Resolved;
use crate::script::expression::{Expression, Operator, Query};
use crate::script::{Name, Script};

/// How many segments `SIZEOF_HEADERS` allows for when the script has no `PHDRS`.
const USUAL_SEGMENTS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Number,
    Absolute,
    Section(usize),
}

#[derive(Clone, Copy)]
struct Value {
    offset: u64,
    base: Base,
}

/// A region of `MEMORY`, and how far it has been filled.
#[derive(Clone, Copy, Default)]
pub struct Area {
    pub origin: u64,
    pub length: u64,
    pub next: u64,
}

pub struct Evaluator<'a> {
    pub resolved: &'a Resolved<'a>,
    pub script: &'a Script,
    /// What this pass has decided so far, over what the one before decided.
    pub layout: Layout,
    /// The first output section of each name.
    sections: FxHashMap<String, usize>,
    /// The symbols that this pass has assigned.
    pub assigned: FxHashMap<&'a str, Address>,
    pub areas: Vec<Area>,
    pub dot: u64,
    /// The output section that is being filled.
    pub current: Option<usize>,
    /// An expression has read the location counter since this was last cleared.
    pub read_dot: bool,
    /// Only those of the last pass count.
    pub errors: Diagnostics,
}

impl<'a> Evaluator<'a> {
    pub fn new(resolved: &'a Resolved<'a>, script: &'a Script, layout: Layout) -> Evaluator<'a> {
        let names = layout.outputs.iter().enumerate().rev().map(|(index, output)| (output.section.name.clone(), index));
        Evaluator {
            resolved,
            script,
            sections: names.collect(),
            layout,
            assigned: FxHashMap::default(),
            areas: vec![Area::default(); script.regions.len()],
            dot: 0,
            current: None,
            read_dot: false,
            errors: Diagnostics::default(),
        }
    }

    pub fn error(&mut self, span: Span, message: String) {
        self.errors.push(Diagnostic::error(span, message));
    }

    pub fn region(&mut self, name: &Name) -> Option<usize> {
        let alias = self.script.aliases.iter().find(|(alias, _)| *alias == name.text);
        let names = self.script.regions.iter().map(|region| region.name.text.as_str());
        let index = names.clone().position(|known| known == alias.map_or(&name.text, |(_, region)| region));
        // Orphans repeat the name that their neighbour has.
        if index.is_none() && self.errors.0.iter().all(|error| error.span != name.span) {
            let error = Diagnostic::error(name.span, format!("there is no memory region `{}`", name.text));
            self.errors.push(error.suggest(&name.text, names));
        }
        index
    }

    /// The value as an address, or as the number that it is.
    pub fn number(&mut self, expression: &Expression) -> u64 {
        let value = self.value(expression);
        self.absolute(value)
    }

    /// What an assignment stores.
    pub fn address(&mut self, expression: &Expression) -> Address {
        let mut value = self.value(expression);
        if let (Base::Number, Some(section)) = (value.base, self.current) {
            value.base = Base::Section(section);
        }
        Address {
            value: self.absolute(value),
            section: if let Base::Section(index) = value.base { Some(index) } else { None },
        }
    }

    fn start(&self, base: Base) -> u64 {
        if let Base::Section(index) = base { self.layout.outputs[index].section.address } else { 0 }
    }

    fn absolute(&self, value: Value) -> u64 {
        self.start(value.base).wrapping_add(value.offset)
    }

    /// Outside a section, every number is an address.
    fn plain(&self, offset: u64) -> Value {
        Value { offset, base: if self.current.is_some() { Base::Number } else { Base::Absolute } }
    }

    fn within(&self, section: Option<usize>, address: u64) -> Value {
        let base = section.map_or(Base::Absolute, Base::Section);
        Value { offset: address.wrapping_sub(self.start(base)), base }
    }

    fn value(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Number(number) => self.plain(*number),
            Expression::Dot(span) => {
                if !self.script.has_sections {
                    self.error(*span, "`.` has a value only in a script with `SECTIONS`".into());
                }
                self.read_dot = true;
                self.within(self.current, self.dot)
            }
            Expression::Symbol(name) => match self.symbol(name) {
                Address { value, section: None } => self.plain(value),
                Address { value, section } => self.within(section, value),
            },
            Expression::Query(query, name) => self.query(*query, name).unwrap_or(self.plain(0)),
            Expression::HeaderSize => {
                let segments = Some(self.script.segments.len()).filter(|&count| count > 0).unwrap_or(USUAL_SEGMENTS);
                self.plain(elf::header_size(self.resolved.cpu, segments))
            }
            Expression::Absolute(inner) => Value { offset: self.number(inner), base: Base::Absolute },
            Expression::CeilingLogarithm(inner) => {
                let below = self.number(inner).saturating_sub(1);
                self.plain((u64::BITS - below.leading_zeros()).into())
            }
            Expression::Binary(operator, sides, span) => {
                let (left, right) = (self.value(&sides[0]), self.value(&sides[1]));
                self.binary(*operator, left, right).unwrap_or_else(|| {
                    self.error(*span, "division by zero".into());
                    self.plain(0)
                })
            }
            Expression::Choice(parts) => {
                let chosen = if self.number(&parts[0]) != 0 { 1 } else { 2 };
                self.value(&parts[chosen])
            }
            Expression::Assert(condition, message) => {
                let value = self.value(condition);
                if value.offset == 0 {
                    self.error(message.span, message.text.clone());
                }
                value
            }
        }
    }

    fn symbol(&mut self, name: &Name) -> Address {
        let from_object = || self.layout.address(self.resolved.definition(&name.text)?.place);
        let known = self.assigned.get(&*name.text).copied().or_else(from_object);
        known.or_else(|| self.layout.symbols.get(&name.text).copied()).unwrap_or_else(|| {
            self.error(name.span, format!("`{}` is not defined", name.text));
            Address::default()
        })
    }

    fn section(&mut self, name: &Name) -> Option<(usize, &PlacedSection)> {
        let index = self.sections.get(&name.text).copied();
        if index.is_none() {
            self.error(name.span, format!("there is no output section `{}`", name.text));
        }
        index.map(|index| (index, &self.layout.outputs[index].section))
    }

    fn query(&mut self, query: Query, name: &Name) -> Option<Value> {
        let address = |offset| Some(Value { offset, base: Base::Absolute });
        let number = match query {
            Query::Address => return Some(Value { offset: 0, base: Base::Section(self.section(name)?.0) }),
            Query::LoadAddress => return address(self.section(name)?.1.load_address),
            Query::Origin => return address(self.region(name).map(|index| self.areas[index].origin)?),
            Query::Size => self.section(name)?.1.size,
            Query::Alignment => self.section(name)?.1.alignment,
            Query::Length => self.region(name).map(|index| self.areas[index].length)?,
            Query::Defined => {
                (self.assigned.contains_key(&*name.text) || self.resolved.definition(&name.text).is_some()).into()
            }
        };
        Some(self.plain(number))
    }

    /// `None` for a division by zero.
    fn binary(&self, operator: Operator, left: Value, right: Value) -> Option<Value> {
        let (left, right, base) = match (left.base, right.base) {
            _ if operator == Operator::Align && left.base != Base::Number => {
                let aligned = align(self.absolute(left), self.absolute(right));
                return Some(Value { offset: aligned.wrapping_sub(self.start(left.base)), ..left });
            }
            (Base::Number, base) | (base, Base::Number) => (left.offset, right.offset, base),
            (first, second) if first == second && matches!(operator, Operator::Larger | Operator::Smaller) => {
                (left.offset, right.offset, first)
            }
            (first, second) if first == second => (left.offset, right.offset, self.plain(0).base),
            (Base::Section(_), Base::Section(_)) | (Base::Section(_), Base::Absolute) | (Base::Absolute, _) => {
                (self.absolute(left), self.absolute(right), self.plain(0).base)
            }
        };
        let truth = |holds: bool| Some(self.plain(holds.into()));
        let offset = match operator {
            Operator::Add => left.wrapping_add(right),
            Operator::Subtract => left.wrapping_sub(right),
            Operator::Multiply => left.wrapping_mul(right),
            Operator::Divide | Operator::Remainder if right == 0 => return None,
            Operator::Divide => (left as i64).wrapping_div(right as i64) as u64,
            Operator::Remainder => (left as i64).wrapping_rem(right as i64) as u64,
            Operator::ShiftLeft => left.wrapping_shl(right as u32),
            Operator::ShiftRight => left.wrapping_shr(right as u32),
            Operator::And => left & right,
            Operator::Or => left | right,
            Operator::Xor => left ^ right,
            Operator::Larger => left.max(right),
            Operator::Smaller => left.min(right),
            Operator::Align => align(left, right),
            Operator::Both => return truth(left != 0 && right != 0),
            Operator::Either => return truth(left != 0 || right != 0),
            Operator::Equal => return truth(left == right),
            Operator::NotEqual => return truth(left != right),
            Operator::Less => return truth(left < right),
            Operator::AtMost => return truth(left <= right),
            Operator::Greater => return truth(left > right),
            Operator::AtLeast => return truth(left >= right),
        };
        Some(Value { offset, base })
    }
}
