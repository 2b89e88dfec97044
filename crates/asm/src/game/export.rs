//! A description as the game's `spec.isa`.
//!
//! The game knows neither forms nor pseudo-instructions. So each way to spell a line is given to
//! the assembler, with symbols for its values and a few choices of registers, and each thing that
//! the line may become is written as one definition with its whole bit pattern.

use std::fmt::Write;

use isacc_bits::{Endian, Width, mask, sign_bit};
use isacc_cpu::{
    Arithmetic, Cpu, Field, Formula, OperandKind, Piece, RegisterFileId, Signedness, Spelling, SyntaxPiece,
};
use isacc_source::{Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashSet;

use super::output::one_line;
use crate::cursor::{Cursor, Origin, is_word};
use crate::model::expression::{Expression, NameId, Operand, Operation};
use crate::model::step::{Candidate, Candidates, Step};
use crate::syntax::line::{Line, Pattern};
use crate::syntax::parse::Splice;
use crate::unit::Unit;

/// The spellings of one instruction, once its forms are multiplied out.
const MOST_SPELLINGS: usize = 4096;
/// How many choices of registers tell an operand from a register that is always the same.
const SAMPLES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part<'a> {
    Text(&'a str),
    Register(RegisterFileId),
    /// With whether it is a code address.
    Value(bool),
}

/// What the format cannot say.
type Refusal = &'static str;

/// The text of `spec.isa`. A warning names each instruction that it cannot hold.
pub fn export_spec(cpu: &Cpu, diagnostics: &mut Diagnostics) -> String {
    let order = if cpu.endian == Endian::Big { "big" } else { "little" };
    let mut text = format!("[settings]\nname = \"{}\"\nendianness = {order}\n\n[fields]\n", cpu.name);
    for (id, file) in &cpu.files {
        let _ = writeln!(text, "\n{}", field_name(cpu, id));
        for (name, number) in
            file.members.iter().flat_map(|member| member.names.iter().map(|name| (name, member.number)))
        {
            let _ = writeln!(text, "{name} {number:0width$b}", width = file.bits.max(1) as usize);
        }
    }
    text += "\n[instructions]\n";
    let (mut unit, mut seen) = (Unit::new(cpu), FxHashSet::default());
    for &spelling in &cpu.spellings {
        let pattern = Pattern::of(cpu, spelling);
        let (documentation, span) = match spelling {
            Spelling::Instruction(id) => (&cpu.rules[id].documentation, cpu.rules[id].span),
            Spelling::Pseudo(id) => (&cpu.pseudos[id].documentation, cpu.pseudos[id].span),
        };
        let mut definitions = Vec::new();
        match spellings(cpu, pattern).filter(|_| !tests_registers(cpu, spelling)) {
            Some(all) => all
                .into_iter()
                .filter(|parts| seen.insert(parts.clone()))
                .for_each(|parts| define(&mut unit, &parts, &mut definitions)),
            None => definitions.push(Err("it has too many forms, or a condition on registers")),
        }
        for definition in definitions.iter().flatten() {
            let _ = write!(text, "\n{definition}");
            text.extend((!documentation.is_empty()).then(|| format!("# {}\n", one_line(documentation))));
        }
        if let Some(Err(reason)) = definitions.iter().find(|definition| definition.is_err()) {
            let syntax = cpu.print_syntax(pattern.syntax, pattern.operands);
            diagnostics.push(Diagnostic::warning(span, format!("`{syntax}` is left out, wholly or in part: {reason}")));
        }
    }
    text
}

fn field_name(cpu: &Cpu, file: RegisterFileId) -> String {
    if file.as_u32() == 0 { "register".to_owned() } else { format!("register_{}", cpu.files[file].name) }
}

fn tests_registers(cpu: &Cpu, spelling: Spelling) -> bool {
    let Spelling::Pseudo(id) = spelling else { return false };
    let pseudo = &cpu.pseudos[id];
    let is_register = |part: &Formula| match *part {
        Formula::Operand(id) => matches!(pseudo.operands[id].kind, OperandKind::Register(_)),
        _ => false,
    };
    pseudo.condition.as_ref().is_some_and(|condition| condition.any(&is_register))
}

fn spellings<'a>(cpu: &'a Cpu, pattern: Pattern<'a>) -> Option<Vec<Vec<Part<'a>>>> {
    pattern.syntax.iter().try_fold(vec![Vec::new()], |heads, piece| {
        let tails = match piece {
            SyntaxPiece::Text(text) => vec![vec![Part::Text(text)]],
            SyntaxPiece::Operand(id) => match pattern.operands[*id].kind {
                OperandKind::Form(form) => {
                    let each = |&rule| spellings(cpu, Pattern::of(cpu, Spelling::Instruction(rule)));
                    cpu.forms[form].alternatives.iter().map(each).collect::<Option<Vec<_>>>()?.concat()
                }
                OperandKind::Register(file) => vec![vec![Part::Register(file)]],
                kind => vec![vec![Part::Value(matches!(kind, OperandKind::Address | OperandKind::Symbol))]],
            },
        };
        let joined = heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
        (heads.len() * tails.len() <= MOST_SPELLINGS).then(|| joined.collect())
    })
}

/// A line as the assembler read it. Each list has an entry for each part.
struct Sample {
    registers: Vec<Option<i128>>,
    symbols: Vec<Option<NameId>>,
    candidates: Candidates,
}

fn sample(unit: &mut Unit, parts: &[Part], round: usize) -> Option<Sample> {
    let (mut text, mut splices) = (String::new(), Vec::new());
    let (mut registers, mut symbols) = (vec![None; parts.len()], vec![None; parts.len()]);
    for (index, &part) in parts.iter().enumerate() {
        match part {
            Part::Text(literal) => text += literal,
            Part::Register(file) => {
                // Each operand walks down from the end of its file at its own pace.
                let (members, order) = (&unit.cpu.files[file].members, registers.iter().flatten().count());
                let member = members.iter().rev().cycle().nth(order + round * (order + 1))?;
                text += &member.names[0];
                registers[index] = Some(member.number.into());
            }
            Part::Value(_) => {
                let value = Expression::Symbol(*symbols[index].insert(unit.symbols.unlisted("", true)), 0);
                Splice::append(Operand { value, span: Span::NONE }, &mut text, &mut splices);
            }
        }
    }
    let line = Line { cursor: Cursor::new(text.trim_end(), Origin::Made(Span::NONE)), splices: &splices, names: None };
    Some(Sample { registers, symbols, candidates: unit.select(line).ok()? })
}

fn define(unit: &mut Unit, parts: &[Part], definitions: &mut Vec<Result<String, Refusal>>) {
    let samples: Option<Vec<Sample>> = (0..SAMPLES).map(|round| sample(unit, parts, round)).collect();
    let Some(samples) = samples else { return definitions.push(Err("it does not take every register and value")) };
    for (index, candidate) in samples[0].candidates.iter().enumerate() {
        let definition = Definition {
            cpu: unit.cpu,
            parts,
            samples: &samples,
            index,
            sizes: vec![None; parts.len()],
            computed: String::new(),
            asserts: String::new(),
            variables: 0,
        };
        definitions.push(definition.write(candidate));
    }
}

#[derive(Clone, PartialEq)]
enum Bit {
    Fixed(bool),
    Of(String, Width),
}

struct Definition<'a> {
    cpu: &'a Cpu,
    parts: &'a [Part<'a>],
    samples: &'a [Sample],
    /// Which of each sample's candidates this is.
    index: usize,
    /// For a value that goes straight into a field, the field's type.
    sizes: Vec<Option<String>>,
    computed: String,
    asserts: String,
    variables: usize,
}

impl Definition<'_> {
    fn write(mut self, candidate: &Candidate) -> Result<String, Refusal> {
        if !candidate.literals.is_empty() {
            return Err("the game has no literal pools");
        }
        for guard in candidate.guards.iter().filter(|guard| guard.is_condition) {
            let condition = self.expression(&guard.operand.value, guard.offset)?;
            let _ = writeln!(self.asserts, "assert({condition} != 0)");
        }
        let (mut bytes, mut offset) = (Vec::new(), 0);
        for (position, step) in candidate.steps.iter().enumerate() {
            bytes.extend(self.step(position, step, offset)?);
            offset += self.cpu.length(&step.rule);
        }
        // The game reverses the whole line for a little-endian CPU.
        if self.cpu.endian == Endian::Little {
            bytes.reverse();
        }
        Ok(format!("{}\n{}{}{}\n", self.syntax(), self.computed, self.asserts, bit_line(&bytes.concat())))
    }

    fn name(&self, index: usize) -> String {
        let order = self.parts[..index].iter().filter(|part| !matches!(part, Part::Text(_))).count();
        if order < 26 { format!("%{}", char::from(b'a' + order as u8)) } else { format!("%operand{order}") }
    }

    /// One space allows a blank, and two demand one.
    fn syntax(&self) -> String {
        let mut text = String::new();
        for (index, part) in self.parts.iter().enumerate() {
            text += &match part {
                Part::Text(literal) => literal.replace('%', "%%"),
                Part::Register(file) => format!("{}({})", self.name(index), field_name(self.cpu, *file)),
                Part::Value(is_address) => {
                    // Labels count bytes, so where addresses do not, an operand cannot take both kinds.
                    let kinds = match (self.cpu.code_memory().bytes_per_unit(), is_address) {
                        (1, _) => "immediate|label",
                        (_, true) => "label",
                        (_, false) => "immediate",
                    };
                    format!("{}:{}({kinds})", self.name(index), self.sizes[index].as_deref().unwrap_or("S64"))
                }
            };
        }
        let (mnemonic, operands) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let is_open = operands.trim().bytes().next().is_some_and(|first| is_word(first) || first == b'%');
        let operands: Vec<&str> = operands.split_whitespace().collect();
        format!("{mnemonic}{}{}", if is_open { "  " } else { " " }, operands.join(" ")).trim_end().to_owned()
    }

    /// The bytes of an instruction in the order of their addresses, each from its highest bit.
    fn step(&mut self, position: usize, step: &Step, offset: u64) -> Result<Vec<Vec<Bit>>, Refusal> {
        let fields: Vec<String> = (0..step.rule.encoding.fields.len())
            .map(|field| self.field(step, field, offset))
            .collect::<Result<_, _>>()?;
        let (memory, mut bytes) = (self.cpu.code_memory(), Vec::new());
        for word in &step.rule.encoding.words {
            let mut bits = Vec::new();
            for &piece in word {
                let (source, low) = match piece {
                    Piece::Fixed { value, .. } => (Err(value), 0),
                    Piece::Register { operand, low, .. } => (self.register(position, operand.as_u32() as usize)?, low),
                    Piece::Field { field, low, .. } => (
                        fields[field].parse::<i128>().map_or(Ok(fields[field].clone()), |value| Err(value as u128)),
                        low,
                    ),
                    Piece::Ignored { .. } | Piece::Part { .. } => (Err(0), 0),
                };
                bits.extend((low..low + piece.width()).rev().map(|bit| match &source {
                    Ok(name) => Bit::Of(name.clone(), bit),
                    Err(value) => Bit::Fixed(value >> bit & 1 == 1),
                }));
            }
            let padding = vec![Bit::Fixed(false); 8 * memory.bytes_per_unit() - memory.unit as usize];
            let padded: Vec<Bit> =
                bits.chunks(memory.unit as usize).flat_map(|unit| [&padding, unit].concat()).collect();
            let count = padded.len() / 8;
            bytes.extend(
                (0..count).map(|at| padded[8 * (count - 1 - self.cpu.endian.significance(at, count))..][..8].to_vec()),
            );
        }
        Ok(bytes)
    }

    /// The name of the line's operand that supplies a register, or else the register's number.
    fn register(&self, position: usize, operand: usize) -> Result<Result<String, u128>, Refusal> {
        let number = |sample: &Sample| {
            let step = sample.candidates.get(self.index)?.steps.get(position)?;
            step.operands.get(operand)?.value.number()
        };
        let follows = |&part: &usize| {
            self.samples
                .iter()
                .all(|sample| sample.registers[part].is_some() && sample.registers[part] == number(sample))
        };
        match ((0..self.parts.len()).find(follows), number(&self.samples[0])) {
            (Some(part), _) => Ok(Ok(self.name(part))),
            (None, Some(first)) if self.samples.iter().all(|sample| number(sample) == Some(first)) => {
                Ok(Err(first as u128))
            }
            _ => Err("its bits depend on which registers it names"),
        }
    }

    /// The name of the value that fills a field, or the number that does.
    fn field(&mut self, step: &Step, index: usize, offset: u64) -> Result<String, Refusal> {
        let Field { operand, formula, size } = &step.rule.encoding.fields[index];
        if step.rule.operands[*operand].table.is_some() || step.rule.operands[*operand].is_float {
            return Err("an operand is a float, or comes from a table");
        }
        let value = step.operands[operand.as_u32() as usize].value.under(formula);
        if let Some(number) = value.number() {
            return Ok(number.to_string());
        }
        let mut name = self.expression(&value, offset)?;
        let part =
            (0..self.parts.len()).find(|&part| self.name(part) == name && matches!(self.parts[part], Part::Value(_)));
        match (part.filter(|&part| self.sizes[part].is_none()), size.signedness) {
            (Some(part), Signedness::Signed) => self.sizes[part] = Some(format!("S{}", size.width)),
            (Some(part), Signedness::Unsigned) => self.sizes[part] = Some(format!("U{}", size.width)),
            _ => {
                self.variables += 1;
                let _ = writeln!(self.computed, "%field{} = {name}", self.variables);
                name = format!("%field{}", self.variables);
                if size.width < 63 {
                    let _ = writeln!(
                        self.asserts,
                        "assert({name} >= {} && {name} <= {}, \"Out of range\")",
                        size.range().start(),
                        size.range().end()
                    );
                }
            }
        }
        let unplaced = mask(size.width) & !step.rule.encoding.placed_bits(index);
        if unplaced != 0 {
            let _ = writeln!(self.asserts, "assert(({name} & {unplaced}) == 0, \"Not aligned\")");
        }
        Ok(name)
    }

    /// An expression of an instruction that lies `offset` units into the definition.
    fn expression(&mut self, expression: &Expression, offset: u64) -> Result<String, Refusal> {
        let in_units = |bytes: String| match self.cpu.code_memory().bytes_per_unit() {
            1 => bytes,
            size => format!("({bytes} / {size})"),
        };
        let plus = |text: String, number: i64| if number == 0 { text } else { format!("({text} + {number})") };
        let operation = match expression {
            Expression::Number(number) => return Ok((*number as i64).to_string()),
            Expression::Here => return Ok(plus(in_units("$start".to_owned()), offset as i64)),
            Expression::Symbol(name, addend) => {
                let part = self.samples[0].symbols.iter().position(|symbol| *symbol == Some(*name));
                let part = part.ok_or("it names a symbol of its own")?;
                let name =
                    if self.parts[part] == Part::Value(true) { in_units(self.name(part)) } else { self.name(part) };
                return Ok(plus(name, *addend));
            }
            Expression::Compound(compound) => &compound.operation,
        };
        match operation {
            Operation::Binary(operation, left, right) => {
                let (left, right) = (self.expression(left, offset)?, self.expression(right, offset)?);
                if *operation == Arithmetic::DivideExactly {
                    let _ = writeln!(self.asserts, "assert(({left} % {right}) == 0, \"Not aligned\")");
                }
                Ok(match operation {
                    Arithmetic::ShiftRight => format!("asr({left}, {right})"),
                    _ => format!("({left} {} {right})", operation.sign()),
                })
            }
            Operation::SignExtend(inner, width) => {
                let (low, sign) = (mask(*width) as i64, sign_bit(*width) as i64);
                Ok(format!("((({} & {low}) ^ {sign}) - {sign})", self.expression(inner, offset)?))
            }
            Operation::Paired(..) => Err("the game has no paired operators"),
        }
    }
}

/// Bits as digits and slices, with a space between bytes of digits.
fn bit_line(bits: &[Bit]) -> String {
    let continues = |first: &Bit, second: &Bit| match (first, second) {
        (Bit::Fixed(_), Bit::Fixed(_)) => true,
        (Bit::Of(name, high), Bit::Of(other, low)) => name == other && *high == low + 1,
        _ => false,
    };
    let (mut words, mut position) = (Vec::new(), 0);
    for run in bits.chunk_by(continues) {
        if let Bit::Of(name, high) = &run[0] {
            words.push(format!("{name}[{high}:{}]", high + 1 - run.len() as Width));
        } else {
            let (head, tail) = run.split_at(((8 - position % 8) % 8).min(run.len()));
            let digits = |byte: &[Bit]| {
                byte.iter().map(|bit| if *bit == Bit::Fixed(true) { '1' } else { '0' }).collect::<String>()
            };
            words.extend([head].into_iter().chain(tail.chunks(8)).filter(|byte| !byte.is_empty()).map(digits));
        }
        position += run.len();
    }
    words.join(" ")
}
