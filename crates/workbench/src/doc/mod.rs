//! A CPU's manual, as one page that needs nothing else.

mod diagram;
mod machine;
mod map;

use isacc_bits::Endian;
use isacc_cpu::{Cpu, Form, Formula, LinePiece, Operand, OperandKind, Pseudo, Rule, Spelling, SyntaxPiece};
use itertools::Itertools;

use crate::notation::Notation;

/// All text from a description passes through here.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A documentation comment, with what stands between backquotes as code.
fn prose(text: &str) -> String {
    let (text, count) = (escape(text.trim()), text.split('`').count());
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ if index + 1 == count => format!("`{part}"),
        _ => format!("<code>{part}</code>"),
    };
    if text.is_empty() { text } else { format!("<p>{}</p>", text.split('`').enumerate().map(part).join("")) }
}

fn code_block(lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!("<pre>{}</pre>", escape(&lines.join("\n"))) }
}

fn heading(syntax: &[SyntaxPiece], operands: &[Operand]) -> String {
    let piece = |piece: &SyntaxPiece| match piece {
        SyntaxPiece::Text(text) => escape(text),
        SyntaxPiece::Operand(operand) => format!("<var>{}</var>", escape(&operands[operand.as_u32() as usize].name)),
    };
    if syntax.is_empty() {
        "<small>nothing</small>".into()
    } else {
        format!("<code>{}</code>", syntax.iter().map(piece).join(""))
    }
}

/// What each operand may be, and the formula by which it is stored.
fn legend(notation: &Notation, rule: Option<&Rule>) -> String {
    let entry = |(index, operand): (usize, &Operand)| {
        let kind = escape(&notation.cpu.print_kind(operand.kind));
        let kind = match operand.kind {
            OperandKind::Form(form) => format!(r##"<a href="#{form}">{kind}</a>"##),
            _ if let Some(table) = &operand.table => {
                format!("a value of table {}, stored as its code", escape(&table.name))
            }
            OperandKind::Sized(size) if operand.is_float => format!("a float of {} bits", size.width),
            OperandKind::Sized(size) if size.width <= 32 => {
                format!("{} to {}", size.range().start(), size.range().end())
            }
            _ => kind,
        };
        let fields =
            rule.iter().flat_map(|rule| &rule.encoding.fields).filter(|field| field.operand.as_u32() as usize == index);
        let stored = fields
            .filter(|field| !matches!((&field.formula, operand.kind), (Formula::Operand(_), OperandKind::Sized(_))))
            .map(|field| {
                format!(
                    ", stored as <code>{}</code> in {}",
                    escape(&notation.formula(&field.formula, Some(field.operand))),
                    field.size
                )
            });
        format!("<li><var>{}</var> {kind}{}</li>", escape(&operand.name), stored.collect::<String>())
    };
    format!(r#"<ul class="legend">{}</ul>"#, notation.operands.iter().enumerate().map(entry).join(""))
}

/// An instruction, or an alternative of a form with these parts.
fn rule_card(cpu: &Cpu, id: isacc_cpu::RuleId, parts: Option<&[String]>) -> String {
    let rule = &cpu.rules[id];
    let notation = Notation { cpu, operands: rule.operands.values().as_slice() };
    let cycles = match (rule.cycles, parts) {
        (0, Some(_)) => String::new(),
        (count, _) => {
            format!("{}{count} cycle{}", if parts.is_some() { "+" } else { "" }, if count == 1 { "" } else { "s" })
        }
    };
    let delay = if rule.delay > 0 { format!(", delay {}", rule.delay) } else { String::new() };
    let effect = match &rule.effect {
        Some(effect) => code_block(&notation.effect(effect)),
        None if parts.is_some() => String::new(),
        None => "<p><small>The description gives it no effect.</small></p>".into(),
    };
    let (title, about) = (heading(&rule.syntax, notation.operands), prose(&rule.documentation));
    let (bits, legend) = (diagram::diagram(cpu, rule, parts.unwrap_or_default()), legend(&notation, Some(rule)));
    format!(
        r#"<article class="entry" id="{id}"><h4>{title} <small>{cycles}{delay}</small></h4>{about}{bits}{legend}{effect}</article>"#
    )
}

fn form(cpu: &Cpu, (id, form): (isacc_cpu::FormId, &Form)) -> String {
    let cards = form.alternatives.iter().map(|&alternative| rule_card(cpu, alternative, Some(&form.parts))).join("\n");
    format!(r#"<div class="group"><h3 id="{id}">{}</h3>{cards}</div>"#, escape(&form.name))
}

fn pseudo_card(cpu: &Cpu, pseudo: &Pseudo) -> String {
    let notation = Notation { cpu, operands: pseudo.operands.values().as_slice() };
    let piece = |piece: &LinePiece| match piece {
        LinePiece::Text(text) => text.clone(),
        LinePiece::Operand(operand) => pseudo.operands[*operand].name.clone(),
        LinePiece::Value(formula) => format!("{{{}}}", notation.formula(formula, None)),
    };
    let lines = pseudo.lines.iter().map(|line| line.iter().map(piece).join("")).collect_vec();
    let condition = pseudo
        .condition
        .iter()
        .map(|formula| format!("<p>When <code>{}</code>.</p>", escape(&notation.formula(formula, None))))
        .join("");
    let (title, about) = (heading(&pseudo.syntax, notation.operands), prose(&pseudo.documentation));
    format!(
        r#"<article class="entry"><h4>{title}</h4>{about}{}{condition}{}</article>"#,
        legend(&notation, None),
        code_block(&lines)
    )
}

pub fn manual(cpu: &Cpu) -> String {
    let pseudos = cpu.spellings.iter().filter_map(|spelling| match *spelling {
        Spelling::Pseudo(pseudo) => Some(pseudo_card(cpu, &cpu.pseudos[pseudo])),
        Spelling::Instruction(_) => None,
    });
    let boards = cpu.boards.iter().map(|board| machine::board(cpu, board)).join("\n");
    let sections = [
        ("registers", "Registers", machine::registers(cpu)),
        ("opcodes", "Opcode map", cpu.instructions().take(1).map(|_| map::opcode_map(cpu)).join("")),
        ("instructions", "Instructions", cpu.instructions().map(|rule| rule_card(cpu, rule, None)).join("\n")),
        ("forms", "Operand forms", cpu.forms.iter().map(|entry| form(cpu, entry)).join("\n")),
        ("pseudos", "Pseudo-instructions", pseudos.format("\n").to_string()),
        (
            "interrupts",
            "Interrupts",
            cpu.interrupts.iter().map(|interrupts| machine::interrupts(cpu, interrupts)).join(""),
        ),
        ("abi", "ABI", cpu.abi.iter().map(|abi| machine::abi(cpu, abi)).join("")),
        ("memory", "Memory map", machine::memories(cpu) + &boards),
    ];
    let sections = sections.iter().filter(|section| !section.2.is_empty()).collect_vec();
    let links = sections.iter().map(|(id, title, _)| format!(r##"<a href="#{id}">{title}</a>"##)).join("");
    let sections = sections
        .iter()
        .map(|(id, title, body)| format!("<section id=\"{id}\"><h2>{title}</h2>\n{body}\n</section>"))
        .join("\n");
    let order = if cpu.endian == Endian::Big { "big" } else { "little" };
    let facts = format!("{}-bit words, {order}-endian, {} instructions", cpu.word, cpu.instructions().count());
    let (name, about, style, script) =
        (escape(&cpu.name), prose(&cpu.documentation), include_str!("style.css"), include_str!("search.js"));
    format!(
        r##"<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name}: the manual</title><style>
{style}</style></head><body>
<header><a class="name" href="#">{name}</a><input id="search" type="search" placeholder="Search" aria-label="Search"><nav>{links}</nav></header>
<main><div id="about"><h1>{name}</h1>{about}<p><small>{facts}</small></p></div><p id="found" role="status"></p>
{sections}
</main><script>
{script}</script></body></html>
"##
    )
}
