//! The `.isacc` section: lines of text that say which CPU a file is for, and what its own relocation numbers mean.
//!
//! Each relocation is spelt out in full, so reading an object never depends on how a release or a description
//! orders anything. docs/linking.md defines the format; what it says of a version never changes.

use std::fmt::Write;
use std::str::SplitAsciiWhitespace;

use isacc_bits::{WIDEST, Width};
use isacc_cpu::{Arithmetic, Cpu, Encoding, Field, Formula, OperandId, Patch, Piece, Signedness, Size};

pub const SECTION: &str = ".isacc";
const VERSION: u32 = 1;

/// Bounds the depth of a formula, which is evaluated by recursion.
const MOST_TERMS: usize = 1024;

const OPERATIONS: [(&str, Arithmetic); 14] = [
    ("+", Arithmetic::Add),
    ("-", Arithmetic::Subtract),
    ("*", Arithmetic::Multiply),
    ("/", Arithmetic::Divide),
    ("exact/", Arithmetic::DivideExactly),
    ("%", Arithmetic::Remainder),
    ("&", Arithmetic::And),
    ("|", Arithmetic::Or),
    ("^", Arithmetic::Xor),
    ("<<", Arithmetic::ShiftLeft),
    (">>", Arithmetic::ShiftRight),
    ("==", Arithmetic::Equal),
    ("<", Arithmetic::Less),
    ("magnitude", Arithmetic::Magnitude),
];

const SIGNEDNESS: [(char, Signedness); 3] =
    [('s', Signedness::Signed), ('u', Signedness::Unsigned), ('i', Signedness::Either)];

/// A relocation that the description does not name.
#[derive(Clone, Debug, PartialEq)]
pub struct Unnamed {
    pub number: u32,
    pub paired: bool,
    pub patch: Patch,
}

/// `None` when ELF's own fields say everything.
pub fn write(cpu: &Cpu, relocations: &[Unnamed]) -> Result<Option<String>, String> {
    if cpu.elf.machine != 0 && relocations.is_empty() {
        return Ok(None);
    }
    let mut text = format!("isacc {VERSION}\n{}\n", identity(cpu));
    for line in relocations.iter().map(write_relocation) {
        // An object is kept, so what could not be read again is refused now.
        if read_relocation(&line).is_none() {
            return Err(format!("a relocation cannot be spelt out; its formula may have at most {MOST_TERMS} terms"));
        }
        text.extend(["relocation ", &line, "\n"]);
    }
    Ok(Some(text))
}

fn write_relocation(Unnamed { number, paired, patch }: &Unnamed) -> String {
    let mut text = format!("{number} {}", if *paired { "paired" } else { "direct" });
    for field in &patch.0.fields {
        let letter = SIGNEDNESS.iter().find(|known| known.1 == field.size.signedness).map_or('i', |known| known.0);
        let _ = write!(text, "; field {letter}{}", field.size.width);
        write_formula(&field.formula, &mut text);
    }
    for word in &patch.0.words {
        text += "; word";
        for piece in word {
            let _ = match *piece {
                Piece::Field { field, low, width } => write!(text, " {field}@{low}:{width}"),
                Piece::Fixed { width, .. } | Piece::Ignored { width } | Piece::Register { width, .. } => {
                    write!(text, " _:{width}")
                }
                Piece::Part { .. } => Ok(()),
            };
        }
    }
    text
}

fn identity(cpu: &Cpu) -> String {
    format!("cpu {} {} {}", cpu.name, cpu.code_memory().unit, cpu.data_memory().unit)
}

fn write_formula(formula: &Formula, text: &mut String) {
    let term = match formula {
        Formula::Constant(value) => value.to_string(),
        Formula::Operand(_) => "value".into(),
        Formula::Pc => "pc".into(),
        Formula::Binary(operation, sides) => {
            sides.iter().for_each(|side| write_formula(side, text));
            OPERATIONS.iter().find(|known| known.1 == *operation).map_or("?", |known| known.0).into()
        }
        Formula::SignExtend(value, width) => {
            write_formula(value, text);
            format!("sext{width}")
        }
        // These have no value in a patch, and a reader refuses the term.
        Formula::Next | Formula::Literal(_) | Formula::Option(_) => "?".into(),
    };
    text.push(' ');
    text.push_str(&term);
}

pub fn read(cpu: &Cpu, bytes: &[u8]) -> Result<Vec<Unnamed>, String> {
    let damaged = || format!("its `{SECTION}` section is damaged");
    // Only the start of a later format is known.
    let digits = bytes.strip_prefix(b"isacc ").and_then(|rest| rest.split(|byte| !byte.is_ascii_digit()).next());
    let version = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse::<u32>().ok()).ok_or_else(damaged)?;
    if version > VERSION {
        return Err(format!("it has format {version}, from a later isacc; this one reads formats up to {VERSION}"));
    }
    let mut relocations = Vec::new();
    for line in str::from_utf8(bytes).map_err(|_| damaged())?.lines().skip(1) {
        match line.split_once(' ') {
            // A machine number is a better witness than a name, which variants of one CPU need not share.
            Some(("cpu", made_for)) if cpu.elf.machine == 0 && line != identity(cpu) => {
                let name = made_for.split(' ').next().unwrap_or_default();
                let other = if name == cpu.name { "other address units of" } else { "the CPU" };
                return Err(format!("it was made for {other} `{name}`, and the target is `{}`", cpu.name));
            }
            Some(("relocation", rest)) => relocations.push(read_relocation(rest).ok_or_else(damaged)?),
            _ => {}
        }
    }
    Ok(relocations)
}

fn read_relocation(line: &str) -> Option<Unnamed> {
    let mut clauses = line.split(';').map(str::split_ascii_whitespace);
    let mut head = clauses.next()?;
    let number = head.next()?.parse().ok()?;
    let paired = match head.next()? {
        "paired" => true,
        "direct" => false,
        _ => return None,
    };
    let mut encoding = Encoding::default();
    for mut clause in clauses {
        match clause.next()? {
            "field" => encoding.fields.push(read_field(clause)?),
            "word" => encoding.words.push(read_word(clause, encoding.fields.len())?),
            _ => return None,
        }
    }
    (!encoding.words.is_empty()).then_some(Unnamed { number, paired, patch: Patch(encoding) })
}

fn read_width(text: &str, widest: Width) -> Option<Width> {
    text.parse().ok().filter(|width| (1..=widest).contains(width))
}

fn read_field(mut terms: SplitAsciiWhitespace) -> Option<Field> {
    let size = terms.next()?;
    let (width, signedness) = SIGNEDNESS.iter().find_map(|&(letter, kind)| Some((size.strip_prefix(letter)?, kind)))?;
    let size = Size { signedness, width: read_width(width, 64)? };
    let mut stack = Vec::new();
    for term in terms.by_ref().take(MOST_TERMS) {
        let formula = if let Some(&(_, operation)) = OPERATIONS.iter().find(|known| known.0 == term) {
            let right = stack.pop()?;
            Formula::Binary(operation, Box::new([stack.pop()?, right]))
        } else if let Some(width) = term.strip_prefix("sext") {
            Formula::SignExtend(Box::new(stack.pop()?), read_width(width, WIDEST)?)
        } else {
            match term {
                "value" => Formula::VARIABLE,
                "pc" => Formula::Pc,
                _ => Formula::Constant(term.parse().ok()?),
            }
        };
        stack.push(formula);
    }
    let formula = stack.pop().filter(|_| stack.is_empty() && terms.next().is_none())?;
    Some(Field { operand: OperandId::FIRST, formula, size })
}

fn read_word(pieces: SplitAsciiWhitespace, fields: usize) -> Option<Vec<Piece>> {
    let mut room = WIDEST;
    let piece = |text: &str| {
        let (source, width) = text.split_once(':')?;
        let width = read_width(width, room)?;
        room -= width;
        if source == "_" {
            return Some(Piece::Ignored { width });
        }
        let (field, low) = source.split_once('@')?;
        let field = field.parse().ok().filter(|&field| field < fields)?;
        Some(Piece::Field { field, low: low.parse().ok().filter(|&low| low <= WIDEST - width)?, width })
    };
    pieces.map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Objects that users keep hold such lines, so this test must never be changed to suit the code.
    #[test]
    fn version_one_keeps_its_meaning() {
        let line = "254 paired; field s6 value pc 1 + - -2 exact/ sext8; word _:12 0@2:4; word 0@0:2 _:14";
        let Unnamed { number, paired, patch: Patch(encoding) } = read_relocation(line).unwrap();
        assert_eq!((number, paired), (254, true));
        assert_eq!(encoding.fields[0].size, Size { signedness: Signedness::Signed, width: 6 });
        assert_eq!([15, 16, -389].map(|value| encoding.fields[0].formula.at(value, 10)), [Some(-2), None, Some(-56)]);
        let [high, low] = [(2, 4), (0, 2)].map(|(low, width)| Piece::Field { field: 0, low, width });
        assert_eq!(encoding.words, [[Piece::Ignored { width: 12 }, high], [low, Piece::Ignored { width: 14 }]]);
    }
}
