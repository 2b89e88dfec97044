//! Embeds `targets/`, `runtime/` and the targets' own libraries, and indexes the runtime by the names that it defines.
//! `runtime/README.md` says how a definition is written so that a look at each line finds it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Adds the files under `folder`, with `/` in their names on every host.
fn collect(folder: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = format!("{folder}/{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            collect(&path, files)?;
        } else if Path::new(&path).extension().is_some_and(|extension| extension != "md") {
            files.push(path);
        }
    }
    Ok(())
}

fn defined_name(line: &str) -> Option<&str> {
    let is_letter = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let first_word = line.split(|character| !is_letter(character)).next()?;
    if matches!(first_word, "" | "static" | "typedef" | "extern" | "enum" | "_Static_assert") {
        return None;
    }
    line[..line.find(['(', '[', '=', ';'])?].trim_end().rsplit(|character| !is_letter(character)).next()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut files = Vec::new();
    for folder in ["runtime", "targets", "symphony/boards", "symphony/include", "symphony/src"] {
        println!("cargo::rerun-if-changed={folder}");
        collect(folder, &mut files)?;
    }
    files.sort();

    let (mut portable, mut linux) = (BTreeMap::new(), BTreeMap::new());
    for file in files.iter().filter(|file| file.starts_with("runtime/") && file.ends_with(".c")) {
        let definitions = if file.starts_with("runtime/linux/") { &mut linux } else { &mut portable };
        for name in fs::read_to_string(file)?.lines().filter_map(defined_name) {
            if let Some(other) = definitions.insert(name.to_owned(), file).filter(|&other| other != file) {
                return Err(format!("`{name}` is defined in both {other} and {file}").into());
            }
        }
    }

    let mut code = String::from("static FILES: &[(&str, &[u8])] = &[\n");
    for file in &files {
        writeln!(code, "({file:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))),")?;
    }
    writeln!(code, "];\nstatic DEFINITIONS: &[(&str, &str)] = &{:?};", Vec::from_iter(portable))?;
    writeln!(code, "static LINUX_DEFINITIONS: &[(&str, &str)] = &{:?};", Vec::from_iter(linux))?;
    Ok(fs::write(PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join("embedded.rs"), code)?)
}
