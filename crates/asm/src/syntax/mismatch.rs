//! Says why a line matches no instruction, and what would.

use isacc_cpu::{Cpu, OperandKind};
use isacc_source::Diagnostic;

use super::grammar::Grammar;
use super::line::Line;
use super::matcher::{Furthest, Wanted};

const MOST_SHOWN: usize = 12;

pub fn explain(grammar: &mut Grammar, line: Line, furthest: Furthest) -> Diagnostic {
    let (cpu, mut cursor) = (grammar.cpu, line.cursor);
    let (start, mnemonic) = (cursor.start(), cursor.word());
    if mnemonic.is_empty() && furthest.position <= start {
        return cursor.expected("an instruction, a directive or a label");
    }
    if furthest.position < cursor.position {
        let known = grammar.mnemonics();
        let error = cursor.error(start, format!("unknown instruction `{mnemonic}`"));
        return error.suggest(&mnemonic.to_lowercase(), known.iter().map(String::as_str));
    }
    if let Some(mistake) = furthest.mistake {
        return *mistake;
    }
    let mut error = cursor.at(furthest.position).expected(&either(cpu, &furthest.wanted));
    let spellings = grammar.spellings(mnemonic);
    let mut forms: Vec<String> = Vec::new();
    for &spelling in spellings.iter() {
        let spelling = cpu.dialects.respelling(spelling).map_or(spelling, |respelling| respelling.of);
        let form = cpu.print_syntax(&cpu.syntax_in(grammar.dialect, spelling), cpu.syntax_of(spelling).1);
        if !forms.contains(&form) {
            forms.push(form);
        }
    }
    for form in forms.iter().take(MOST_SHOWN) {
        error = error.note(format!("this would fit: {form}"));
    }
    match forms.len().saturating_sub(MOST_SHOWN) {
        0 => error,
        more => error.note(format!("and {more} more")),
    }
}

fn either(cpu: &Cpu, wanted: &[Wanted]) -> String {
    let mut phrases = Vec::new();
    for wanted in wanted {
        let phrase = match *wanted {
            Wanted::End | Wanted::Text("") => "the end of the line".to_owned(),
            Wanted::Text(text) => format!("`{text}`"),
            Wanted::Operand(OperandKind::Register(file)) => match &cpu.files[file].members[..] {
                [first, .., last] => format!("a register from `{}` to `{}`", first.names[0], last.names[0]),
                members => members.iter().map(|member| format!("`{}`", member.names[0])).collect(),
            },
            Wanted::Operand(OperandKind::List(list)) if list.is_run => "neighbouring registers in braces".to_owned(),
            Wanted::Operand(OperandKind::List(_)) => "registers in braces".to_owned(),
            Wanted::Operand(OperandKind::Address) => "an address".to_owned(),
            Wanted::Operand(OperandKind::Symbol) => "a symbol".to_owned(),
            Wanted::Operand(_) => "a number".to_owned(),
        };
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    match phrases.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => phrases.concat(),
    }
}
