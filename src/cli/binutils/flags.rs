//! GNU-style flags, whose order matters and whose long names may have a single dash.

use std::fmt::Write;

use isacc_source::closest;

use crate::cli::session::{Failure, Outcome};
use crate::cli::words;

/// Names with `|` between them, then `=WHAT` if the flag takes a value; and a line of help. The first name
/// stands for the others.
pub type Flag = (&'static str, &'static str);

/// The name of an argument that is no flag.
pub const OPERAND: &str = "";

#[derive(Clone)]
pub struct Argument {
    pub name: &'static str,
    pub value: String,
}

fn names(flag: &Flag) -> impl Iterator<Item = &'static str> + use<> {
    flag.0.split('=').take(1).flat_map(|names| names.split('|'))
}

fn dashed(name: &str) -> String {
    format!("{}{name}", if name.len() == 1 { "-" } else { "--" })
}

pub fn parse(flags: &[&Flag], words: &[String]) -> Outcome<Vec<Argument>> {
    let find = |name: &str| flags.iter().copied().find(|flag| names(flag).any(|known| known == name));
    let (mut words, mut arguments) = (words.iter(), Vec::new());
    while let Some(word) = words.next() {
        let Some(mut rest) = word.strip_prefix('-').filter(|rest| !rest.is_empty()) else {
            arguments.push(Argument { name: OPERAND, value: word.clone() });
            continue;
        };
        if rest == "-" {
            arguments.extend(words.by_ref().map(|word| Argument { name: OPERAND, value: word.clone() }));
            break;
        }
        let mut add = |flag: &Flag, attached: Option<&str>| {
            let missing = || Failure::usage(format!("`{word}` needs a value"));
            let value = match attached {
                None if flag.0.contains('=') => words.next().ok_or_else(missing)?,
                _ => attached.unwrap_or_default(),
            };
            arguments.push(Argument { name: names(flag).next().unwrap_or_default(), value: value.into() });
            Outcome::Ok(())
        };
        let long = rest.strip_prefix('-').unwrap_or(rest);
        let (name, attached) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        if let Some(flag) = find(name).filter(|_| name.len() > 1) {
            add(flag, attached)?;
            continue;
        }
        while let Some((letter, after)) = rest.split_at_checked(rest.ceil_char_boundary(1)).filter(|_| !rest.is_empty())
        {
            let flag = find(letter).ok_or_else(|| {
                let known: Vec<String> = flags.iter().copied().flat_map(names).map(dashed).collect();
                let close = closest(&dashed(name), known.iter().map(String::as_str));
                let advice = close.map_or(String::new(), |close| format!("; did you mean `{close}`?"));
                Failure::usage(format!("unknown flag `{word}`{advice}"))
            })?;
            let attached = Some(after).filter(|after| flag.0.contains('=') && !after.is_empty());
            add(flag, attached)?;
            rest = if attached.is_some() { "" } else { after };
        }
    }
    Ok(arguments)
}

pub fn help(flags: &[&Flag]) -> String {
    let mut text = String::new();
    for flag in flags {
        let mut spelling = names(flag).map(dashed).collect::<Vec<_>>().join(", ");
        spelling.extend(flag.0.split_once('=').map(|(_, value)| format!(" {value}")));
        let gap = if spelling.len() < 34 { "" } else { "\n" };
        let _ = writeln!(
            text,
            "  {spelling}{gap}{:width$}{}",
            "",
            flag.1,
            width = if gap.is_empty() { 34 - spelling.len() } else { 36 }
        );
    }
    text
}

/// A number in C's notation.
pub fn number(argument: &Argument) -> Outcome<u64> {
    words::number(&argument.value)
        .ok_or_else(|| Failure::usage(format!("`{}` needs a number, not `{}`", dashed(argument.name), argument.value)))
}
