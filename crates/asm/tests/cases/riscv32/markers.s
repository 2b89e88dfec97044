# 1 "parts/original.S"
	nop

	addi a0, a0, 4096
	addi a1, a1, a2
