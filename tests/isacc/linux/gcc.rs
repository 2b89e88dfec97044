//! Objects pass between isacc and each system's GCC, in both directions.

use super::{signatures, source};
use crate::Folder;

const SIGNATURES: usize = 500;

struct System {
    target: &'static str,
    triple: &'static str,
    /// What makes GCC keep to the instructions that the description has.
    flags: &'static str,
}

impl System {
    /// A warning, such as one of relocations in read-only sections, is a failure.
    #[track_caller]
    fn gcc(&self, folder: &Folder, words: &str) {
        folder.silent_tool(&format!("{}-gcc -Wno-psabi {words}", self.triple));
    }

    #[track_caller]
    fn run(&self, folder: &Folder, program: &str) -> String {
        let is_host = self.target == std::env::consts::ARCH;
        let launcher = if is_host { String::new() } else { format!("qemu-{} -L /usr/{}", self.target, self.triple) };
        folder.silent_tool(&format!("timeout 60 {launcher} ./{program}"))
    }

    fn signatures(&self) {
        let text = signatures::generate(SIGNATURES, self.target.ends_with("64"));
        let folder = Folder::with(&[("calls.c", &text), ("driver.c", signatures::DRIVER)]);
        folder.succeed(&format!("cc --target {} -O2 -w -DUS=ours -DTHEM=theirs -c calls.c -o ours.o", self.target));
        self.gcc(&folder, "-w -DUS=theirs -DTHEM=ours calls.c driver.c ours.o -o calls");
        let output = self.run(&folder, "calls");
        let mut failures = Vec::from_iter(output.lines());
        assert_eq!(failures.pop(), Some(format!("{SIGNATURES} signatures").as_str()));
        failures.sort_by_key(|line| line.len());
        assert!(
            failures.is_empty(),
            "{} calls failed, such as:\n{}",
            failures.len(),
            failures[..failures.len().min(12)].join("\n")
        );
    }

    fn linking(&self) {
        let [user, owner, expected] = ["user.c", "owner.c", "user.expected"].map(source);
        let (folder, target) = (Folder::with(&[("user.c", &user), ("owner.c", &owner)]), self.target);
        for (ours, theirs) in [("user", "owner"), ("owner", "user")] {
            folder.succeed(&format!("cc --target {target} -O2 -c {ours}.c"));
            self.gcc(&folder, &format!("-O2 -g -fno-stack-protector -U_FORTIFY_SOURCE {} -c {theirs}.c", self.flags));
            self.gcc(&folder, "user.o owner.o -o by_gcc");
            assert_eq!(self.run(&folder, "by_gcc"), expected, "our {ours}.o, linked by GCC");
            folder.succeed(&format!("cc --target {target} user.o owner.o -o by_isacc"));
            assert_eq!(self.run(&folder, "by_isacc"), expected, "our {ours}.o, linked by isacc");
            assert_eq!(folder.succeed(&format!("run --target {target} --max-steps 10000000 by_isacc")), expected);
        }
    }

    fn library(&self) {
        let folder = Folder::with(&[("process.c", &source("process.c"))]);
        folder.succeed(&format!("build --target {} -DHAS_KERNEL process.c -o process", self.target));
        assert_eq!(self.run(&folder, "process one two"), source("process.expected"));
    }
}

macro_rules! systems {
    ($($target:ident $triple:literal $flags:literal,)*) => {$(
        mod $target {
            const SYSTEM: super::System = super::System { target: stringify!($target), triple: $triple, flags: $flags };

            #[test]
            #[ignore = "needs GCC for the target, and qemu-user"]
            fn signatures_call_both_ways() {
                SYSTEM.signatures();
            }

            #[test]
            #[ignore = "needs GCC for the target, and qemu-user"]
            fn objects_link_both_ways() {
                SYSTEM.linking();
            }

            #[test]
            #[ignore = "needs qemu-user"]
            fn the_library_works_on_a_kernel() {
                SYSTEM.library();
            }
        }
    )*};
}

systems! {
    aarch64 "aarch64-linux-gnu" "-fno-tree-vectorize",
    arm "arm-linux-gnueabihf" "-marm -march=armv6kz+fp",
    riscv64 "riscv64-linux-gnu" "",
    x86_64 "x86_64-linux-gnu" "-fno-tree-vectorize",
}
