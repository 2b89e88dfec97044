	j 1f
	j .Lnowhere
	jal odd
	li a0, outside * 2 + other
	.word one + other
	.byte far - odd
	.word 1 / (far - far)
	lw a0, %pcrel_lo(far)(a0)
	.set loop, again + 1
	.set again, loop
odd:	.zero 0x100000
far:	.byte 0
