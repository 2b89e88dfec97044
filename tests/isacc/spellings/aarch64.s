.global _start
_start:
start: mov x0, 0; mov x0, -1; mov w0, -1; mov w0, 0xffff0000; mov w1, -65536; mov w2, 0xffffffff
mov x3, 0xffffffff
mov x0, #0x10000; mov x0, -4294967297; mov w0, 0x0f0f0f0f; mov w0, -252645136; mov x0, 0x5555555555555555
mov sp, x1; mov x1, sp; mov w0, wzr
mov x0, -9223372036854775808; mov x0, 9223372036854775807; mov w0, -2147483648; mov w0, 2147483647
mov w0, 65535; mov w0,-65537
movk x0, 0x1234, lsl 16; movk w0, 5; movz x0, 1, lsl 48; movn w3, #0
add x0, x1, -4; sub sp, sp, 4096; add w0, w1, #-8192; cmp x0, -1; cmn w0, #1; cmp w0, 8192; adds x0, x1, -1
add x0, x0, #1, lsl #12
add sp, sp, x12; sub sp, sp, x12; add x0, sp, x1; add x0, sp, x1, lsl 2; cmp sp, x1; add x0, x1, w2, sxtw
add x0, x1, w2, uxtb 2; cmp w0, w1, uxtb; neg w0, w1, lsl 2; negs x0, x1
and w0, w1, -2; and x0, x1, -16; bic w0, w0, 0x1f; bic x0, x1, #0xc00000; tst x0, 7; ands w0, w0, 255
eor w0, w0, -2147483648; orr w0, w1, w2, ror 3; mvn w0, w1
lsl w0, w1, 0; lsl x0, x1, 63; lsl w0, w1, 31; lsr w0, w1, 3; asr x0, x1, 63; ror w0, w1, 7; lsl w0, w1, w2
uxtw x0, w1; uxtb w0, w1; uxtb x0, w1; sxtw x0, w1; sxtb x0, w0
ubfx x0, x1, 3, 7; sbfiz x0, x1, 2, 32; bfi w0, w1, 8, 8; bfxil w0, w1, 0, 8; ubfiz w0, w0, 0, 3
cset w0, eq; csetm x0, hs; cinc w0, w1, lt; cneg x0, x0, mi; csinc w0, w1, wzr, ne; ccmp w0, 3, 4, ne
ccmp x0, x1, #0, lo
beq start; b.ne start; bls 1f; bl start; cbz w0, 1f; tbnz x0, #63, 1f; tbz w0, 3, start; tbz x0, 3, start
1: ldr x0, [x1, -8]; ldr x0, [x1, 3]; ldrb w0, [x1, -1]!; ldr w0, [x1], 4; ldr q0, [x1, 16]; str q0, [x1, 8]
ldr d0, [x0, x1, lsl 3]; ldrb w0, [x1, w2, sxtw]; ldr w0, [x1, w2, uxtw 2]
stp x29, x30, [sp, -16]!; ldp x29, x30, [sp], 16; stp q0, q1, [x0]; ldp d8, d9, [x0, #112]; ldr x0, start
adr x0, start
adrp x0, data+8; add x0, x0, :lo12:data+8; ldr x0, [x0, #:lo12:data+8]; ldrb w0, [x0, :lo12:data]
ldr q0, [x0, #:lo12:data]; ldr s0, [x0, #:lo12:data]
fmov d0, 1.0e+0; fmov s0, #-0.5; fmov d0, 31; fmov d0, xzr; fmov s0, wzr; movi d0, #0; movi v0.2s, #0
movi v1.4s, 0x80, lsl 24; mvni v0.4s, 0; movi v0.16b, 0xffffffffffffffff; fcmpe d0, #0.0; fcmp s0, s1
scvtf d0, w0, #3; fcvtzs x0, d0, #64; fcvtzs d0, d0; mov v0.16b, v1.16b; mov v0.8b, v1.8b; ins v0.d[1], x1
umov w0, v0.b[3]; dup d0, v1.d[1]; mov x0, v0.d[1]; cnt v0.8b, v0.8b; addv b0, v0.8b; ld1r {v0.2d}, [x0]
st1 {v0.s}[1], [x0]
mrs x0, tpidr_el0; msr fpcr, x0; svc 0; svc #0; brk #1000; dmb ish; hint 34; prfm PLDL1KEEP, [x0]
ldaxr w0, [x1]; stlxr w2, w0, [x1]; ret; RET X1
.data
.balign 16
data: .xword start, 0
