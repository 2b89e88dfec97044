//! `ar` and `ranlib`. An archive is always written whole, with an index and without dates.

use std::fmt::Write;
use std::path::Path;

use isacc_object::{Archive, Member};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flags::{Argument, OPERAND};
use super::{Run, Tool, has, values};
use crate::cli::files;
use crate::cli::files::write;
use crate::cli::session::{Failure, Outcome};

pub const TOOL: Tool = Tool {
    name: "ar",
    operands: "ARCHIVE [FILE...]",
    flags: &[
        ("r", "Add files, replacing members of the same names"),
        ("q", "Add files at the end"),
        ("d", "Delete members"),
        ("t", "List members"),
        ("x", "Extract members into the current directory"),
        ("s", "Write the index"),
        ("v", "Say what is done"),
        ("c|u|o|D|U|S|T", "Ignored"),
    ],
    run,
};

pub const RANLIB: Tool = Tool {
    name: "ranlib",
    operands: "ARCHIVE...",
    flags: &[("t|D|U", "Ignored")],
    run: |_, arguments| values(arguments, OPERAND).try_for_each(|path| save(&open(path)?)),
};

fn open(path: &str) -> Outcome<Archive> {
    Ok(Archive::read(path, &files::read(path.as_ref())?)?)
}

fn save(archive: &Archive) -> Outcome {
    write(Path::new(&archive.name), archive.write()?)
}

/// A member's name never leads out of the directory that it is extracted into.
fn base_name(path: &str) -> Outcome<&str> {
    Path::new(path)
        .file_name()
        .and_then(|name| name.to_str())
        .ok_or_else(|| Failure::input(format!("`{path}` is not the name of a file")))
}

fn run(run: &mut Run, arguments: &[Argument]) -> Outcome {
    let operations: Vec<&str> = ["r", "q", "d", "t", "x"].into_iter().filter(|name| has(arguments, name)).collect();
    let operation = match operations[..] {
        [operation] => operation,
        [] if has(arguments, "s") => "s",
        _ => return Err(Failure::usage("`ar` needs exactly one of the operations `r`, `q`, `d`, `t`, `x` and `s`")),
    };
    let mut operands = values(arguments, OPERAND);
    let path = operands.next().ok_or_else(|| Failure::usage("`ar` needs the name of an archive"))?;
    let files: Vec<&str> = operands.collect();
    let adds = matches!(operation, "r" | "q");
    let mut archive = if adds && !Path::new(path).exists() {
        Archive { name: path.into(), members: Vec::new() }
    } else {
        open(path)?
    };
    let log = if adds {
        add(&mut archive, &files, operation == "r")?
    } else {
        visit(run, &mut archive, &files, operation, has(arguments, "v"))?
    };
    if has(arguments, "v") {
        run.output += &log;
    }
    if matches!(operation, "t" | "x") { Ok(()) } else { save(&archive) }
}

fn add(archive: &mut Archive, files: &[&str], replaces: bool) -> Outcome<String> {
    // Files of one name from different directories are all kept, and each replaces at most one old member.
    let mut old = FxHashMap::<String, Vec<usize>>::default();
    for (index, member) in archive.members.iter().enumerate().rev().filter(|_| replaces) {
        old.entry(member.name.clone()).or_default().push(index);
    }
    let mut log = String::new();
    for file in files {
        let member = Member::new(base_name(file)?.into(), files::read(file.as_ref())?)?;
        let position = old.get_mut(&member.name).and_then(Vec::pop);
        let _ = writeln!(log, "{} - {file}", if position.is_some() { 'r' } else { 'a' });
        match position {
            Some(index) => archive.members[index] = member,
            None => archive.members.push(member),
        }
    }
    Ok(log)
}

fn visit(run: &mut Run, archive: &mut Archive, files: &[&str], operation: &str, verbose: bool) -> Outcome<String> {
    let names = files.iter().map(|file| base_name(file)).collect::<Result<Vec<_>, _>>()?;
    let present: FxHashSet<&str> = archive.members.iter().map(|member| member.name.as_str()).collect();
    if let Some(missing) = names.iter().find(|name| operation != "d" && !present.contains(*name)) {
        return Err(Failure::input(format!("`{}` has no member `{missing}`", archive.name)));
    }
    let names = FxHashSet::from_iter(names);
    let is_named = |member: &Member| names.contains(&*member.name);
    let mut log = String::new();
    for member in archive.members.iter().filter(|member| is_named(member) || names.is_empty() && operation != "d") {
        let (name, size) = (&member.name, member.bytes().len());
        let _ = match operation {
            "t" if verbose => writeln!(log, "rw-r--r-- 0/0 {size:6} Jan  1 00:00 1970 {name}"),
            "t" => writeln!(run.output, "{name}"),
            "s" => Ok(()),
            _ => writeln!(log, "{operation} - {name}"),
        };
        if operation == "x" {
            write(Path::new(base_name(name)?), member.bytes())?;
        }
    }
    archive.members.retain(|member| operation != "d" || !is_named(member));
    Ok(log)
}
