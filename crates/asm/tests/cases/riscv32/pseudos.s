start:	li a0, -2048
	li a0, 0xFFFFFFFF
	li a0, 0x12345000
	li a0, 0x12345FFF
	la a1, value
	lw a2, value + 4
	sw a2, value, t0
	lui a3, %hi(value)
	lw a3, %lo(value)(a3)
1:	auipc a4, %pcrel_hi(value)
	sw a5, %pcrel_lo(1b)(a4)
	lw a0, (a1)
	lw a0, (2 + 2) ( a1 )
	ADD a0, a1, 7
	call s1
	tail start
	bgtu a0, a1, start
	jal s1
	rdcycle a0
	fence rw, w
s1:	ret
value:	.word start
