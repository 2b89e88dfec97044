//! Bit diagrams, as SVG.

use std::fmt::Write;

use isacc_bits::Width;
use isacc_cpu::{Cpu, OperandKind, Piece, Prefix, Rule};
use itertools::Itertools;

use super::escape;

/// In pixels, where the page has room.
const BIT: u32 = 20;
/// How many bits a part takes in the picture when its width depends on the form.
const VARYING_BITS: Width = 6;

/// A piece's width, or `None` if the alternatives of its form disagree.
fn width(cpu: &Cpu, rule: &Rule, piece: Piece) -> Option<Width> {
    let Piece::Part { operand, part } = piece else { return Some(piece.width()) };
    let OperandKind::Form(form) = rule.operands[operand].kind else { return None };
    cpu.forms[form].widths[part]
}

/// A piece's class in the style sheet, and its label.
fn caption(cpu: &Cpu, rule: &Rule, piece: Piece) -> (&'static str, String) {
    let sliced = |operand, low: Width, whole: Width| {
        let (name, width) = (&rule.operands[operand].name, piece.width());
        match (low, width) {
            (0, _) if width >= whole => name.clone(),
            (_, 1) => format!("{name}[{low}]"),
            _ => format!("{name}[{}:{low}]", low + width - 1),
        }
    };
    match piece {
        Piece::Fixed { value, width } => ("fixed", format!("{value:00$b}", width as usize)),
        Piece::Ignored { .. } => ("ignored", String::new()),
        Piece::Register { operand, low, .. } => {
            let bits =
                if let OperandKind::Register(file) = rule.operands[operand].kind { cpu.files[file].bits } else { 0 };
            ("register", sliced(operand, low, bits))
        }
        Piece::Field { field, low, .. } => {
            let field = &rule.encoding.fields[field];
            ("number", sliced(field.operand, low, field.size.width))
        }
        Piece::Part { operand, part } => {
            let parts = if let OperandKind::Form(form) = rule.operands[operand].kind {
                &cpu.forms[form].parts[..]
            } else {
                &[]
            };
            let suffix =
                parts.get(part).filter(|name| !name.is_empty()).map_or_else(String::new, |name| format!(".{name}"));
            ("form", format!("{}{suffix}", rule.operands[operand].name))
        }
    }
}

fn word(cpu: &Cpu, rule: &Rule, pieces: &[Piece]) -> String {
    let pieces =
        pieces.iter().map(|&piece| (piece, width(cpu, rule, piece))).filter(|piece| piece.1 != Some(0)).collect_vec();
    let total: Width = pieces.iter().map(|piece| piece.1.unwrap_or(VARYING_BITS)).sum();
    let (mut shapes, mut spoken, mut left) = (String::new(), Vec::new(), 0);
    for &(piece, width) in &pieces {
        let ((class, label), bits) = (caption(cpu, rule, piece), width.unwrap_or(VARYING_BITS));
        let (x, size, varies) = (left * BIT + 1, bits * BIT, if width.is_none() { " varies" } else { "" });
        let _ = write!(shapes, r#"<rect class="{class}{varies}" x="{x}" y="15" width="{size}" height="28"/>"#);
        if class == "fixed" {
            let places = (0..bits).map(|index| x + index * BIT + BIT / 2).join(" ");
            let _ = write!(shapes, r#"<text x="{places}" y="35">{label}</text>"#);
        } else if !label.is_empty() {
            let font = (size * 3 / 2 / label.chars().count() as u32).min(16);
            let _ = write!(
                shapes,
                r#"<text x="{}" y="{}" style="font-size:{font}px">{}</text>"#,
                x + size / 2,
                29 + font / 3,
                escape(&label)
            );
        }
        for index in [0, bits - 1].into_iter().dedup().filter(|_| width.is_some()) {
            let _ = write!(
                shapes,
                r#"<text class="bit" x="{}" y="11">{}</text>"#,
                x + index * BIT + BIT / 2,
                total - 1 - left - index
            );
        }
        spoken.push(if label.is_empty() { format!("{bits} ignored") } else { label });
        left += bits;
    }
    let (size, spoken) = (total * BIT + 2, escape(&spoken.join(", ")));
    if total == 0 {
        String::new()
    } else {
        format!(r#"<svg role="img" aria-label="{spoken}" width="{size}" viewBox="0 0 {size} 44">{shapes}</svg>"#)
    }
}

/// A picture of each word of an instruction, or of each part of an alternative if `parts` names them.
pub fn diagram(cpu: &Cpu, rule: &Rule, parts: &[String]) -> String {
    let figure = |(index, pieces): (usize, &Vec<Piece>)| {
        let picture = Some(word(cpu, rule, pieces)).filter(|picture| !picture.is_empty())?;
        let caption = match rule.prefix {
            Prefix::Optional(optional, default) if optional == index => format!("left out if {default:#X}"),
            _ => parts.get(index).map_or_else(String::new, |name| escape(name)),
        };
        Some(format!("<figure>{picture}<figcaption>{caption}</figcaption></figure>"))
    };
    format!(r#"<div class="bits">{}</div>"#, rule.encoding.words.iter().enumerate().filter_map(figure).join(""))
}
