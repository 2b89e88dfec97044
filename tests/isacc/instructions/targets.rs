//! What the comparison needs to know of each target.

use super::Target;

#[test]
#[ignore = "needs GCC and binutils for x86-64"]
fn x86_64() {
    const FLAGS: &str = "machine->gregs[REG_EFL]";
    let target = Target {
        name: "x86_64",
        tools: "x86_64-linux-gnu-",
        assembler_flags: &[],
        preamble: "",
        compiler_flags: &[],
        emulator: &["qemu-x86_64"],
        illegal: &[0x06],
        pc: "machine->gregs[REG_RIP]",
        registers: &[
            ("%r8 %r9 %r10 %r11 %r12 %r13 %r14 %r15 %rdi %rsi %rbp %rbx %rdx %rax %rcx %rsp", "machine->gregs[n]"),
            ("xmm", "((uint64_t *)machine->fpregs->_xmm)[2 * n]"),
            ("xmm_high", "((uint64_t *)machine->fpregs->_xmm)[2 * n + 1]"),
            ("mxcsr", "machine->fpregs->mxcsr"),
        ],
        fields: &[
            ("cf", FLAGS, 0),
            ("pf", FLAGS, 2),
            ("zf", FLAGS, 6),
            ("sf", FLAGS, 7),
            ("df", FLAGS, 10),
            ("of", FLAGS, 11),
        ],
        // The description has no flag for a subnormal operand, so that one starts set.
        controls: &[("mxcsr", 0x1F82, 0x6000)],
        assembled_otherwise: &["data16"],
        not_run: &["cpuid", "ldmxcsr", "fldcw", "lock", "notrack"],
    };
    target.check();
}
