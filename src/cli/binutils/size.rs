//! `size`: lists the sizes of sections, in address units.

use std::fmt::Write;

use isacc_object::SectionKind;

use super::flags::Argument;
use super::view::View;
use super::{Run, Tool, has};
use crate::cli::session::{Failure, Outcome};

pub const TOOL: Tool = Tool {
    name: "size",
    operands: "[FILE...]",
    flags: &[
        ("A", "List every section, as System V does"),
        ("B", "List the sums of code, data and bss, as Berkeley does (the default)"),
        ("format=sysv|berkeley", "The same"),
        ("d", "Print decimal numbers (the default)"),
        ("o", "Print octal numbers"),
        ("x", "Print hexadecimal numbers"),
        ("radix=8|10|16", "The same"),
        ("t|totals", "Add up all the files"),
    ],
    run,
};

#[derive(Clone, Copy, PartialEq)]
enum Radix {
    Octal,
    Decimal,
    Hexadecimal,
}

impl Radix {
    fn print(self, number: u128) -> String {
        match self {
            Radix::Octal => format!("0{number:o}"),
            Radix::Decimal => number.to_string(),
            Radix::Hexadecimal => format!("{number:#x}"),
        }
    }
}

fn run(run: &mut Run, arguments: &[Argument]) -> Outcome {
    let toolchain = run.toolchain()?;
    let cpu = toolchain.cpu();
    let (mut by_section, mut radix) = (false, Radix::Decimal);
    for argument in arguments {
        match (argument.name, &*argument.value.to_ascii_lowercase()) {
            ("A", _) | ("format", "sysv") => by_section = true,
            ("B", _) | ("format", "berkeley") => by_section = false,
            ("o", _) | ("radix", "8") => radix = Radix::Octal,
            ("d", _) | ("radix", "10") => radix = Radix::Decimal,
            ("x", _) | ("radix", "16") => radix = Radix::Hexadecimal,
            (name @ ("format" | "radix"), value) => {
                return Err(Failure::usage(format!("`--{name}` cannot be `{value}`")));
            }
            _ => {}
        }
    }
    let base = if radix == Radix::Octal { "oct" } else { "dec" };
    let mut heading = format!("   text\t   data\t    bss\t    {base}\t    hex\tfilename\n");
    let mut totals = [0; 3];
    run.list_files(cpu, arguments, |listed| {
        let view = View::new(cpu, &listed.file);
        let origin = listed.archive.map_or(String::new(), |archive| format!(" (ex {archive})"));
        if by_section {
            return format!("{}  {origin}:\n{}\n\n", listed.name, table(&view, radix));
        }
        let kinds = [&[SectionKind::Code, SectionKind::ReadOnly][..], &[SectionKind::Data], &[SectionKind::Zeroed]];
        let of = |kinds: &[SectionKind]| {
            view.sections
                .iter()
                .filter(|section| kinds.contains(&section.kind))
                .map(|section| u128::from(section.size))
                .sum()
        };
        let sums = kinds.map(of);
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        std::mem::take(&mut heading) + &row(sums, radix, &format!("{}{origin}", listed.name))
    })?;
    if has(arguments, "t") && !by_section {
        run.output += &row(totals, radix, "(TOTALS)");
    }
    Ok(())
}

fn row(sums: [u128; 3], radix: Radix, name: &str) -> String {
    let ([text, data, bss], total) = (sums.map(|sum| radix.print(sum)), sums.iter().sum::<u128>());
    let spelt = if radix == Radix::Octal { format!("{total:o}") } else { total.to_string() };
    format!("{text:>7}\t{data:>7}\t{bss:>7}\t{spelt:>7}\t{total:7x}\t{name}\n")
}

fn table(view: &View, radix: Radix) -> String {
    let total = radix.print(view.sections.iter().map(|section| u128::from(section.size)).sum());
    let sections = view.sections.iter();
    let mut rows = vec![["section", "size", "addr"].map(String::from)];
    rows.extend(
        sections.map(|section| {
            [section.name.into(), radix.print(section.size.into()), radix.print(section.address.into())]
        }),
    );
    let [names, sizes, addresses] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let (mut text, sizes) = (String::new(), sizes.max(total.len()));
    for [name, size, address] in rows {
        let _ = writeln!(text, "{name:names$}   {size:>sizes$}   {address:>addresses$}");
    }
    text + &format!("{:names$}   {total:>sizes$}\n", "Total")
}
