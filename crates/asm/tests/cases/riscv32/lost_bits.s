	.9byte 0xFFFFFFFFFFFFFFFFFF, 0x1000000000000000000
	.bss
	.space later, 1
later = 4
