.global _start
_start:
start: li a0, 0; li a0, 31; li a0, 32; li a0, 4096; li t0, 0x12345678; li a0, -2147483648; li a0, 0x7fffffff
li a0, 0x80000000; li a1, 0xffffffff; li a0, 0x100000000
li a0, 0x123456789abcdef0; li a0, -9223372036854775808; li a0, 0x7fffffffffffffff; li a0, 0x7ff0000000000000
li a0, -4294967297; li a0, 0x7ffff800; li a0, 0x5555555555555555; li a0, 0x1f000; li a0, -4096;li sp, 4096
mv a0, a1; mv a0, a0; addi a0, a1, 0; addi a0, a0, 0; addi a0, zero, 0; addi a0, sp, 0; addi a0, sp, 8
addi sp, sp, -16; addi sp, sp, -64; addi sp, sp, 16; add sp, sp, -64; add a0, a0, 1; add a0, sp, 16
add a0, zero, a1; add a0, a1, zero; addi zero, zero, 0; nop
add a0, a1, a0; and a0, a1, a0; and a0, a0, 5; or a0, a0, a1; sub a0, a0, a1; sll a0, a0, 3; srl a0, a0, 33
srai a0, a0, 0; sext.w a0, a0; sext.w a0, a1; addiw a0, a0, -1; addw a0, a0, 1; addw a0, a1, a0; negw a0, a0
not a0, a0; zext.b a0, a0; zext.h a0, a0; sext.b a0, a0; zext.w a0, a0; seqz a0, a0; lui a0, 1; lui a0, 0xfffff
lui a0, 0
ld a0, 0(sp); ld a0, (sp); ld a0, (a1); sd zero, 8(sp); lw a0, 4(a1); lw a0, 128(a1); fld fa0, 8(a0)
fsd fs0, 504(sp); flw fa0, 0(a0); sw a0, 0(fp)
beqz a0, start; bne a0, zero, start; bnez t0, start; beq zero, a0, start; j start; jal start; jal zero, start
jr a0; jalr a0; ret; jalr ra, 0(a0); jr 0(a0); ebreak; unimp
beqz a0, far; bnez a0, mid; j mid; j far; blt a0, a1, far; bgtu a0,a1,far; call far_call; tail far_call
call far_call@plt; lla a0, data; ld a0, data; fld fa0, data, t0; lui a0, %hi(data); addi a0, a0, %lo(data)
ld a0, %lo(data)(a0)
.option push
.option norvc
mv a0, a1; ret; beqz a0, far; nop
.option pop
nop
fadd.d fa0, fa1, fa2; fadd.s fa0, fa1, fa2, rne; fcvt.w.d a0, fa0, rtz; fcvt.l.d a0, fa0; fcvt.d.w fa0, a0
fcvt.d.l fa0, a0; fmv.d fa0, fa1; fneg.s fa0, fa0; fabs.d fa0, fa0; fgt.d a0, fa0, fa1; fmv.d.x fa0, zero
fmv.s.x fa0, a0; fclass.d a0, fa0
frcsr a0; fscsr a0; frrm a0; fsrm a0, a1; frflags a0; fsflags a0; fsrmi 1; csrr a0, fcsr; csrs fflags, a0
csrci fflags, 1; fence iorw, ow; fence
lr.w.aq a0, 0(a1); sc.d a0, a1, (a2); amoadd.w.aqrl a0, a1, 0(a2)
.zero 1000
mid: .zero 5000
far: ret
.data
data: .dword start
.section .text.other, "ax"
far_call: ret
