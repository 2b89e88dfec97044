//! GDB and binutils as readers of what isacc writes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::{LIMIT, SHAPES, assert_in_order, without_addresses};
use crate::{Finished, Folder};

#[test]
#[ignore = "needs gdb-multiarch"]
fn gdb_debugs_each_cpu_that_it_knows() {
    let folder = Folder::with(&[("shapes.c", SHAPES)]);
    for name in isacc::built_in_targets().filter(|name| !matches!(*name, "amo" | "symphony")) {
        folder.succeed(&format!("build --target {name} -g -O0 shapes.c -o program"));
        let mut command = folder.command(&format!("run --target {name} program --gdb 0 {LIMIT}"));
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let greeting = BufReader::new(server.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let connect = &greeting[greeting.find("target remote 127.0.0.1:").expect(&greeting)..];
        let commands = "break shapes.c:20;continue;print width;backtrace;print shape->tilt;up 2;print count;watch total;\
                        continue;reverse-continue;delete;set var result = 50;next;set var total = 5;continue";
        let commands = [connect].into_iter().chain(commands.split(';')).flat_map(|command| ["-ex", command]);
        let arguments = Vec::from_iter(["-nx", "-batch", "program"].into_iter().chain(commands));
        let Finished { output, errors, .. } = Finished::of(folder.outside("gdb-multiarch").args(arguments));
        let text = without_addresses(&(output + &errors));
        if !text.contains("exited with code 03") {
            server.kill().unwrap();
        }
        let finished = server.wait_with_output().unwrap();
        let frames =
            ["#1  sum (count=0) at shapes.c:32", "#3  sum (count=2) at shapes.c:33", "#4  main () at shapes.c:39"];
        let later = ["$2 = -3", "$3 = 1", "New value = 10", "New value = 0", "exited with code 03"];
        assert_in_order(&format!("{name}\n{text}"), &[&["$1 = 3"][..], &frames, &later].concat());
        assert_eq!((finished.status.code(), &finished.stdout[..]), (Some(3), &b"17 25\n"[..]), "{name}");
    }
}

#[test]
#[ignore = "needs binutils-riscv64-linux-gnu"]
fn addr2line_reads_what_either_linker_made() {
    let source = "volatile int out;\nvoid unused(void) { out = 1; }\nstatic inline void inner(void)\n{\n out = 2;\n}\n\
                  void _start(void)\n{\n inner();\n for (;;);\n}\n";
    let folder = Folder::with(&[("a.c", source)]);
    folder.succeed("cc -g -O2 -ffunction-sections -c a.c");
    folder.succeed("ld --gc-sections a.o -o ours");
    folder.tool("riscv64-linux-gnu-ld -melf32lriscv --gc-sections a.o -o theirs");
    for program in ["ours", "theirs"] {
        let listing = folder.tool(&format!("riscv64-linux-gnu-objdump -d {program}"));
        let store = listing.lines().find(|line| line.contains("\tsw\t")).unwrap().split(':').next().unwrap().trim();
        let places = folder.silent_tool(&format!("riscv64-linux-gnu-addr2line -fis -e {program} {store}"));
        assert_eq!(places, "inner\na.c:5\n_start\na.c:9\n", "{program}");
    }
}
