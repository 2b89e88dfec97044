        .globl helper
helper: ret
