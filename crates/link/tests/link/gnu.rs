//! The cases in `cases/gnu` give the same program whichever of the two assemblers and the two linkers make it.

use std::fs;
use std::path::Path;
use std::process::Command;

use isacc_object::elf;

use crate::case::{Case, Owned, describe};

fn run_tool(tool: &str, folder: &Path, arguments: &[&str]) {
    let output =
        Command::new(format!("riscv64-linux-gnu-{tool}")).current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{tool} {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs riscv64-linux-gnu-as"]
fn we_link_the_objects_of_gnu_as() {
    for case in Case::in_folder("gnu") {
        let folder = tempfile::tempdir().unwrap();
        let inputs = case.inputs(true, |part| {
            fs::write(folder.path().join("in.s"), case.part(part).unwrap()).unwrap();
            run_tool("as", folder.path(), &["-march=rv32im", "-mabi=ilp32", "-mno-relax", "in.s", "-o", "out.o"]);
            fs::read(folder.path().join("out.o")).unwrap()
        });
        case.check(&case.link(&inputs, case.part("link.ld"), true).unwrap());
    }
}

#[test]
#[ignore = "needs riscv64-linux-gnu-ld"]
fn gnu_ld_links_our_objects_as_we_do() {
    for case in Case::in_folder("gnu") {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in case.parts.iter().filter(|(name, _)| name.ends_with(".ld")) {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut arguments = vec!["-m", "elf32lriscv", "--no-relax", "-T", "link.ld", "-o", "out"];
        arguments.extend(case.options("drop").map(|_| "--gc-sections"));
        arguments.extend(case.options("wrap").flat_map(|symbol| ["--wrap", symbol]));
        let inputs = case.inputs(false, |part| case.object_file(part));
        for input in &inputs {
            let (name, bytes) = match input {
                Owned::Object(object) => (&object.name, elf::write_object(&case.cpu, object)),
                Owned::Archive(archive) => (&archive.name, archive.write()),
            };
            fs::write(folder.path().join(name), bytes.unwrap()).unwrap();
            arguments.push(name);
        }
        run_tool("ld", folder.path(), &arguments);
        let program = elf::read_program(&case.cpu, "out", &fs::read(folder.path().join("out")).unwrap()).unwrap();
        case.check(&describe(&case.cpu, &program));
    }
}
