	.weak overridden
	.globl main
main:	call outside@plt
	la a0, table + 8
	lui a1, %hi(.Ltext)
	addi a1, a1, %lo(.Ltext)
1:	auipc a2, %pcrel_hi(table)
	lw a2, %pcrel_lo(1b)(a2)
	beqz a0, outside
	j overridden
	j main
	addi a0, a0, (table >> 4) & 0xFF
overridden:
	.word outside - .
	.section .rodata
	.byte 0
.Ltext:	.string "x"
