//! Reads the common part of the game's `spec.isa` format: settings, fields, and instructions
//! with computed values.

use isacc_bits::Width;
use isacc_source::{Diagnostic, File, Span};

use crate::Outcome;
use crate::cursor::{Cursor, Origin, Statements};
use crate::syntax::names::number;

#[derive(Default)]
pub struct Spec<'a> {
    pub settings: Vec<(&'a str, &'a str)>,
    pub tables: Vec<Table<'a>>,
    /// Each with its lines. One that could not be read has the reason.
    pub instructions: Vec<(Vec<Cursor<'a>>, Outcome<Instruction<'a>>)>,
}

/// What the format calls a field: spellings and their bits.
pub struct Table<'a> {
    pub name: &'a str,
    pub rows: Vec<(&'a str, &'a str)>,
}

pub struct Instruction<'a> {
    pub syntax: Vec<Element<'a>>,
    /// Names, and the text of their expressions.
    pub computed: Vec<(&'a str, Cursor<'a>)>,
    /// From the most significant.
    pub bits: Vec<Bit<'a>>,
    pub description: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn operands(&self) -> impl Iterator<Item = &Operand<'a>> {
        self.syntax.iter().filter_map(|element| match element {
            Element::Operand(operand) => Some(operand),
            Element::Text(_) => None,
        })
    }
}

pub enum Element<'a> {
    Text(&'a str),
    Operand(Operand<'a>),
}

pub struct Operand<'a> {
    pub name: &'a str,
    /// Whether it is signed, and its width.
    pub size: Option<(bool, Width)>,
    /// `immediate`, `label` and the names of tables.
    pub kinds: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bit<'a> {
    Fixed(bool),
    Ignored,
    Of(&'a str, Width),
}

pub fn parse(file: &File) -> Outcome<Spec<'_>> {
    let (mut spec, mut section, mut block) = (Spec::default(), "", Vec::new());
    let end = Cursor::new(&file.text, Origin::File(file.id)).at(file.text.len());
    let mut in_comment = false;
    for mut line in Statements(end.at(0)).chain([end]) {
        if in_comment || line.eat("/*") {
            in_comment = !line.rest().contains("*/");
            continue;
        }
        let is_blank = line.at_end();
        let header = line.rest().trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let header = header.filter(|name| ["settings", "fields", "patterns", "instructions"].contains(name));
        if is_blank || header.is_some() {
            add_block(&mut spec, section, std::mem::take(&mut block))?;
            section = header.unwrap_or(section);
        } else {
            let is_quoted = |at: usize| line.rest()[..at].matches('"').count() % 2 == 1 || line.rest().starts_with('#');
            let comments = [";", "//"].into_iter().filter_map(|mark| line.rest().find(mark));
            if let Some(length) = comments.filter(|&at| !is_quoted(at)).min() {
                line.text = &line.text[..line.position + length];
            }
            block.extend((!line.at_end()).then_some(line));
            if section == "instructions" && line.rest().starts_with("# ") {
                add_block(&mut spec, section, std::mem::take(&mut block))?;
            }
        }
    }
    match section {
        "instructions" if !in_comment => Ok(spec),
        _ => {
            Err(Diagnostic::error(Span::new(file.id, 0, 0), "this file does not end with an `[instructions]` section"))
        }
    }
}

fn add_block<'a>(spec: &mut Spec<'a>, section: &str, lines: Vec<Cursor<'a>>) -> Outcome {
    let Some((first, rest)) = lines.split_first() else { return Ok(()) };
    match section {
        "settings" => {
            for mut line in lines {
                let name = line.word();
                line.expect("=")?;
                spec.settings.push((name, line.take_rest()));
            }
        }
        "fields" => {
            let rows = rest.iter().map(|line| row(*line)).collect::<Outcome<Vec<_>>>()?;
            if let Some(odd) = rows.iter().position(|row| row.1.len() != rows[0].1.len()) {
                return Err(rest[odd].error(rest[odd].position, "this row is not as wide as the first"));
            }
            spec.tables.push(Table { name: first.rest().trim(), rows });
        }
        // A description may run over several lines.
        "instructions" if first.rest().starts_with("# ") => {}
        "instructions" => {
            let instruction = instruction(*first, rest);
            spec.instructions.push((lines, instruction));
        }
        // Each instruction that uses a pattern is refused by name.
        "patterns" => {}
        _ => return Err(first.expected("a section, such as `[instructions]`")),
    }
    Ok(())
}

fn row(line: Cursor<'_>) -> Outcome<(&str, &str)> {
    let is_bits = |bits: &str| bits.len() <= 64 && bits.bytes().all(|bit| matches!(bit, b'0' | b'1'));
    let row = line.rest().trim_end().rsplit_once([' ', '\t']).filter(|row| is_bits(row.1));
    let (text, bits) = row.ok_or_else(|| line.expected("a spelling, then up to 64 bits"))?;
    Ok((text.trim().trim_matches('"'), bits))
}

pub fn identifier<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    cursor.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn instruction<'a>(first: Cursor<'a>, lines: &[Cursor<'a>]) -> Outcome<Instruction<'a>> {
    let mut instruction =
        Instruction { syntax: syntax(first)?, computed: Vec::new(), bits: Vec::new(), description: "" };
    for &line in lines {
        let (mut cursor, whole) = (line, line.at(line.text.len()));
        if !instruction.bits.is_empty() {
            instruction.description = line.rest().trim_start_matches('#').trim();
            break;
        }
        match (cursor.eat("%"), identifier(&mut cursor)) {
            (false, word @ ("assert" | "when")) => {
                return Err(whole.error(line.position, format!("`{word}` is not supported")));
            }
            (true, name) if cursor.eat("=") => instruction.computed.push((name, cursor)),
            _ => instruction.bits = bits(line, &instruction)?,
        }
    }
    match instruction.bits.len() {
        length @ 1.. if length % 8 == 0 => Ok(instruction),
        _ => Err(first.at(first.text.len()).error(first.position, "this needs a line of bits that makes whole bytes")),
    }
}

fn syntax(mut cursor: Cursor<'_>) -> Outcome<Vec<Element<'_>>> {
    let mut elements = Vec::new();
    while !cursor.rest().is_empty() {
        elements.push(Element::Text(cursor.take_while(|byte| byte != b'%')));
        if cursor.eat("%%") {
            elements.push(Element::Text("%"));
        } else if cursor.eat("%") {
            elements.push(Element::Operand(operand(&mut cursor)?));
        }
    }
    Ok(elements)
}

fn operand<'a>(cursor: &mut Cursor<'a>) -> Outcome<Operand<'a>> {
    let (start, name, mut size) = (cursor.position, identifier(cursor), None);
    if cursor.eat(":") {
        let (before, written) = (*cursor, identifier(cursor));
        let width = written
            .strip_prefix(['S', 'U'])
            .and_then(|width| width.parse().ok())
            .filter(|width| (1..=64).contains(width));
        size = Some((written.starts_with('S'), width.ok_or_else(|| before.expected("a size from `U1` to `S64`"))?));
    }
    if cursor.eat("[") {
        return Err(cursor.error(start, "patterns are not supported"));
    }
    cursor.expect("(")?;
    let kinds = cursor.take_while(|byte| byte != b')').split('|').map(str::trim).collect();
    cursor.expect(")").map(|()| Operand { name, size, kinds })
}

fn bits<'a>(mut cursor: Cursor<'a>, instruction: &Instruction<'a>) -> Outcome<Vec<Bit<'a>>> {
    let operands = instruction.operands().map(|operand| operand.name);
    let names: Vec<&str> = operands.chain(instruction.computed.iter().map(|computed| computed.0)).collect();
    // Letters are numbered afterwards, from the right.
    let (mut bits, mut letters) = (Vec::new(), Vec::new());
    while !cursor.at_end() {
        let (before, first) = (cursor, cursor.peek());
        if cursor.eat("#x") {
            let digits =
                cursor.take_while(|byte| byte.is_ascii_hexdigit()).chars().filter_map(|digit| digit.to_digit(16));
            bits.extend(digits.flat_map(|digit| (0..4).rev().map(move |bit| Bit::Fixed(digit >> bit & 1 == 1))));
            continue;
        }
        cursor.position += usize::from(first.is_ascii());
        match first {
            b'0' | b'1' => bits.push(Bit::Fixed(first == b'1')),
            b'?' => bits.push(Bit::Ignored),
            b'%' => bits.extend(slice(&mut cursor, &names)?),
            _ if let Some(name) = names.iter().rfind(|name| name.bytes().next() == Some(first)) => {
                letters.push(bits.len());
                bits.push(Bit::Of(name, 0));
            }
            _ => return Err(before.expected("a bit, a slice or an operand's first letter")),
        }
    }
    let mut counts = vec![0; names.len()];
    for index in letters.into_iter().rev() {
        if let Bit::Of(name, bit) = &mut bits[index]
            && let Some(owner) = names.iter().position(|known| known == name)
        {
            *bit = counts[owner];
            counts[owner] += 1;
        }
    }
    Ok(bits)
}

fn slice<'a>(cursor: &mut Cursor<'a>, names: &[&str]) -> Outcome<impl Iterator<Item = Bit<'a>> + use<'a>> {
    let (start, name) = (cursor.position, identifier(cursor));
    cursor.expect("[")?;
    let high = number(cursor)?;
    let low = if cursor.eat(":") { number(cursor)? } else { high };
    cursor.expect("]")?;
    match names.contains(&name) && low <= high && high < 64 {
        true => Ok((low..=high).rev().map(move |bit| Bit::Of(name, bit as Width))),
        false => Err(cursor.error(start, "this is not a slice of an operand or a computed value")),
    }
}
