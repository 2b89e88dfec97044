	.word 0x11
	.incbin "four.txt", 1, 2
