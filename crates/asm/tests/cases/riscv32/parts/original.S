	nop
#define BIG 4096
	addi a0, a0, BIG
	addi   a1,   a1,   a2
