//! A player's `spec.isa` as a description, with the effects left to fill in.
//!
//! Each instruction is written and then parsed alone, so that one which the description language
//! cannot say becomes a comment and a warning, and the result as a whole always loads.

use std::collections::BTreeMap;
use std::fmt::Write;

use isacc_bits::Width;
use isacc_source::{Diagnostic, Diagnostics, File, Severity, Sources, Span};
use rustc_hash::FxHashSet;

use super::output::one_line;
use super::spec::{self, Bit, Element, Instruction, Operand, Table, identifier};
use crate::Outcome;
use crate::cursor::Cursor;
use crate::syntax::names::{is_name_part, number, plain_name};

const MOST_REGISTERS: u64 = 256;
/// The instructions that one definition may become, through operands of several kinds.
const MOST_VARIANTS: usize = 256;
/// The longest word that is written, in bits.
const WORD: usize = 64;

/// The text of a description, or `None` after an error. A warning names each thing that is left out.
pub fn import_spec(file: &File, diagnostics: &mut Diagnostics) -> Option<String> {
    let spec = spec::parse(file).map_err(|error| diagnostics.push(error)).ok()?;
    let setting =
        |name| spec.settings.iter().find(|setting| setting.0 == name).map(|setting| setting.1.trim_matches('"'));
    let is_little = setting("endianness") == Some("little");
    let name = setting("name").filter(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()));
    let mut header = format!(
        "// The format that this came from has no widths or effects. Check `word` and `address`, then give each\n\
         // instruction its effect in braces.\n\
         cpu {} {{ word 32; endian {} }}\nmemory ram {{ unit 8; address 32 }}\n\
         syntax {{ dialect turing_complete; leading_zero decimal }}\n",
        plain_name(name.unwrap_or("imported")).to_lowercase(),
        if is_little { "little" } else { "big" },
    );
    let mut registers = FxHashSet::default();
    for table in spec.tables.iter().filter(|table| !table.rows.is_empty()) {
        header += &register_file(table, &mut registers).unwrap_or_else(|| form(table));
    }
    if let Err(reason) = check(&header, "") {
        let span = Span::new(file.id, 0, 0);
        diagnostics.push(Diagnostic::error(span, format!("the fields of this file cannot be described: {reason}")));
        return None;
    }
    let mut text = header.clone() + "\n";
    for (lines, instruction) in &spec.instructions {
        let span = lines[0].at(lines[0].text.len()).span_from(lines[0].position);
        let written = instruction.as_ref().map_err(Diagnostic::clone).and_then(|instruction| {
            let written = Writer { instruction, tables: &spec.tables, is_little, span }.variants()?;
            check(&header, &written).map(|()| written).map_err(|reason| Diagnostic::error(span, reason))
        });
        text += &written.unwrap_or_else(|refusal| {
            let message = format!("`{}` is left out: {}", one_line(lines[0].rest().trim()), refusal.message);
            let comment = format!("// {}\n", one_line(&message));
            diagnostics.push(Diagnostic { severity: Severity::Warning, message, ..refusal });
            comment
        });
    }
    Some(text)
}

/// Fails with the first thing that the description's parser has to say.
fn check(header: &str, instructions: &str) -> Result<(), String> {
    let (sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let placeholder = if instructions.is_empty() { "instruction \"nop\" = 0x00" } else { "" };
    let file = sources.add("", format!("{header}\n{instructions}{placeholder}"));
    let cpu = isacc_cpu::parse(&sources, &file, &|_| None, &mut diagnostics);
    cpu.map(drop).ok_or_else(|| diagnostics.0.into_iter().next().map(|first| first.message).unwrap_or_default())
}

/// The suffix keeps a table's name apart from registers, operands and keywords.
fn type_name(table: &str) -> String {
    format!("{}_field", plain_name(table))
}

fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('{', "{{").replace('}', "}}")
}

fn names_registers(table: &Table) -> bool {
    table.name.to_lowercase().contains("reg")
}

/// A table is taken for registers if its name says so, and its rows are new names.
fn register_file<'a>(table: &Table<'a>, taken: &mut FxHashSet<&'a str>) -> Option<String> {
    let mut by_number = BTreeMap::<u64, Vec<&str>>::new();
    for &(name, bits) in &table.rows {
        let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| is_name_part(byte) && byte != b'.');
        let number = u64::from_str_radix(bits, 2)
            .ok()
            .filter(|&number| number < MOST_REGISTERS && is_name && !taken.contains(name))?;
        by_number.entry(number).or_default().push(name);
    }
    let highest = *by_number.keys().last().filter(|_| names_registers(table))?;
    taken.extend(table.rows.iter().map(|row| row.0));
    let names: Vec<&str> = (0..=highest).map(|number| by_number.get(&number).map_or("_", |names| names[0])).collect();
    let aliases =
        by_number.values().flat_map(|names| names[1..].iter().map(|alias| format!("; alias {alias} = {}", names[0])));
    let (width, aliases) = (table.rows[0].1.len(), aliases.collect::<String>());
    Some(format!("registers {}: 32 = {} {{ bits {width}{aliases} }}\n", type_name(table.name), names.join(", ")))
}

fn form(table: &Table) -> String {
    let rows = table.rows.iter().map(|(text, bits)| format!("  \"{}\" = 0b{bits}\n", quoted(text)));
    format!("form {} {{\n{}}}\n", type_name(table.name), rows.collect::<String>())
}

/// What an operand is, in one of the instructions that a definition becomes.
#[derive(Clone, Copy)]
enum Choice<'a> {
    Value,
    Table(&'a Table<'a>),
    /// A spelling and its bits, from a table whose bits are not placed whole.
    Row(&'a str, &'a str),
}

struct Writer<'a> {
    instruction: &'a Instruction<'a>,
    tables: &'a [Table<'a>],
    is_little: bool,
    span: Span,
}

impl<'a> Writer<'a> {
    fn choices(&self, operand: &Operand) -> Outcome<Vec<Choice<'a>>> {
        let is_value = |kind: &&&str| matches!(**kind, "immediate" | "label");
        let mut choices = Vec::new();
        for name in operand.kinds.iter().filter(|kind| !is_value(kind)) {
            let table = self.tables.iter().find(|table| table.name == *name && !table.rows.is_empty());
            let table = table.ok_or_else(|| Diagnostic::error(self.span, format!("there is no field `{name}`")))?;
            let whole: Vec<Bit> =
                (0..table.rows[0].1.len() as Width).rev().map(|bit| Bit::Of(operand.name, bit)).collect();
            if names_registers(table) || self.instruction.bits.windows(whole.len()).any(|bits| bits == whole) {
                choices.push(Choice::Table(table));
            } else {
                choices.extend(table.rows.iter().map(|&(text, bits)| Choice::Row(text, bits)));
            }
        }
        choices.extend(operand.kinds.iter().find(is_value).map(|_| Choice::Value));
        Ok(choices)
    }

    /// One instruction for each combination of choices.
    fn variants(&self) -> Outcome<String> {
        let mut choices = vec![Vec::new()];
        for operand in self.instruction.operands() {
            let own = self.choices(operand)?;
            choices =
                choices.iter().flat_map(|head| own.iter().map(move |&last| [&head[..], &[last]].concat())).collect();
            if choices.len() > MOST_VARIANTS {
                return Err(Diagnostic::error(self.span, "its operands have too many kinds"));
            }
        }
        choices.iter().map(|choice| self.variant(choice)).collect()
    }

    /// One more than the highest bit of a value that is placed.
    fn placed_width(&self, name: &str) -> Option<Width> {
        let width = |bit: &Bit| match *bit {
            Bit::Of(owner, index) if owner == name => Some(index + 1),
            _ => None,
        };
        self.instruction.bits.iter().filter_map(width).max()
    }

    fn variant(&self, choices: &[Choice]) -> Outcome<String> {
        let choice = |name: &str| {
            self.instruction
                .operands()
                .zip(choices)
                .find(|(operand, _)| operand.name == name)
                .map_or(Choice::Value, |found| *found.1)
        };
        let spell = |element: &Element| match element {
            Element::Text(text) => quoted(text),
            Element::Operand(operand) => match choice(operand.name) {
                Choice::Value => format!("{{{}_: {}}}", operand.name, self.value_type(operand)),
                Choice::Table(table) => format!("{{{}_: {}}}", operand.name, type_name(table.name)),
                Choice::Row(text, _) => quoted(text),
            },
        };
        let syntax: String = self.instruction.syntax.iter().map(spell).collect();
        // More letters than a table has bits repeat them.
        let settle = |&bit| match bit {
            Bit::Of(name, index) => match choice(name) {
                Choice::Value => bit,
                Choice::Table(table) => Bit::Of(name, index % table.rows[0].1.len() as Width),
                Choice::Row(_, bits) => Bit::Fixed(bits.bytes().rev().cycle().nth(index as usize) == Some(b'1')),
            },
            _ => bit,
        };
        let bits: Vec<Bit> = self.instruction.bits.iter().map(settle).collect();
        let mut text = String::new();
        if !self.instruction.description.is_empty() {
            let _ = writeln!(text, "/// {}", one_line(self.instruction.description));
        }
        let mut words: Vec<String> = bits.chunks(WORD).map(|word| pieces(word, &choice)).collect();
        if self.is_little {
            words.reverse();
        }
        let syntax = syntax.split_whitespace().collect::<Vec<_>>().join(" ").replace(" ,", ",");
        let _ = write!(text, "instruction \"{syntax}\" = {}", words.join(", "));
        for (index, (name, _)) in self.instruction.computed.iter().enumerate() {
            if let Some(width) = self.placed_width(name) {
                let formula = self.formula(index)?;
                let _ = write!(
                    text,
                    " where {name}_: {}{width} = {formula}",
                    if formula.contains("pc") || formula.contains("next") { 's' } else { 'i' }
                );
            }
        }
        Ok(text + "\n")
    }

    /// The game cuts a value down to the bits that are placed; here, one that does not fit them is an error.
    fn value_type(&self, operand: &Operand) -> String {
        match (self.placed_width(operand.name), operand.size) {
            (None, _) => if operand.kinds.contains(&"label") { "address" } else { "number" }.to_owned(),
            (Some(placed), Some((true, width))) if width > placed => format!("i{placed}"),
            (Some(placed), Some((true, _))) => format!("s{placed}"),
            (Some(placed), _) => format!("u{placed}"),
        }
    }

    /// A computed value in the description's notation. Every operation is put in brackets,
    /// because the game gives `+`, `-` and `^` one precedence.
    fn formula(&self, index: usize) -> Outcome<String> {
        let mut cursor = self.instruction.computed[index].1;
        let formula = self.operations(&mut cursor, 0, index, &mut 0)?;
        if cursor.at_end() { Ok(formula) } else { Err(cursor.expected("`+`, `-`, `^`, `*`, `/`, `<<` or `>>`")) }
    }

    fn operations(&self, cursor: &mut Cursor, level: usize, index: usize, terms: &mut u32) -> Outcome<String> {
        let Some(signs) = [["+", "-", "^", "^"], ["*", "/", "<<", ">>"]].get(level).copied() else {
            return self.term(cursor, index, terms);
        };
        let mut left = self.operations(cursor, level + 1, index, terms)?;
        while let Some(sign) = signs.iter().find(|sign| cursor.eat(sign)) {
            let right = self.operations(cursor, level + 1, index, terms)?;
            // Bits that a shift drops could not be decoded, so they must be zero.
            left =
                if *sign == ">>" { format!("({left} / (1 << {right}))") } else { format!("({left} {sign} {right})") };
        }
        Ok(left)
    }

    fn term(&self, cursor: &mut Cursor, index: usize, terms: &mut u32) -> Outcome<String> {
        *terms += 1;
        if *terms > 100 {
            Err(Diagnostic::error(self.span, "a computed value may have at most 100 terms"))
        } else if cursor.eat("(") {
            let inner = self.operations(cursor, 0, index, terms)?;
            cursor.expect(")").map(|()| inner)
        } else if let Some(sign) = ["-", "~"].iter().find(|sign| cursor.eat(sign)) {
            Ok(format!("({sign}{})", self.term(cursor, index, terms)?))
        } else if let Some((_, ours)) = [("$start", "pc"), ("$end", "next")].iter().find(|names| cursor.eat(names.0)) {
            Ok((*ours).to_owned())
        } else if cursor.eat("%") {
            let name = identifier(cursor);
            match self.instruction.computed[..index].iter().rposition(|earlier| earlier.0 == name) {
                Some(earlier) => {
                    let mut inner = self.instruction.computed[earlier].1;
                    let formula = self.operations(&mut inner, 0, earlier, terms)?;
                    inner.expect_end().map(|()| formula)
                }
                None => Ok(format!("{name}_")),
            }
        } else {
            Ok(number(cursor)?.to_string())
        }
    }
}

fn pieces<'a>(bits: &[Bit], choice: &impl Fn(&str) -> Choice<'a>) -> String {
    let continues = |first: &Bit, second: &Bit| match (*first, *second) {
        (Bit::Of(name, high), Bit::Of(other, low)) => name == other && high == low + 1,
        (Bit::Fixed(_), Bit::Fixed(_)) | (Bit::Ignored, Bit::Ignored) => true,
        _ => false,
    };
    let piece = |run: &[Bit]| match run[0] {
        Bit::Fixed(_) => {
            run.iter().fold("0b".to_owned(), |digits, &bit| digits + if bit == Bit::Fixed(true) { "1" } else { "0" })
        }
        Bit::Ignored => format!("_:{}", run.len()),
        Bit::Of(name, high)
            if high as usize + 1 == run.len()
                && matches!(choice(name), Choice::Table(table) if table.rows[0].1.len() == run.len()) =>
        {
            format!("{name}_")
        }
        Bit::Of(name, high) => format!("{name}_[{high}:{}]", high + 1 - run.len() as Width),
    };
    bits.chunk_by(continues).map(piece).collect::<Vec<_>>().join(" ")
}
