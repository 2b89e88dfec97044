	addd a0, a0, a1
	addi a0, a0, 2048
	addi a0, a0, a1
	add a0, a0
	lw a0, 4[sp]
	li a0, 1 << 40
	addi a0, a0, (1 +
	addi a0, a0, 09
	j 3b
twice:	.wrod 1
twice:	.byte 256
	.balign 3
	.ascii "open
	.rept later
	.endr
	.include "absent.s"
	.macro pair a, b:req
	addi \a, \a, \b
	.endm
	pair a0
	pair a0, 5000
	.else
	.bss
	.word 1
	.if 1
