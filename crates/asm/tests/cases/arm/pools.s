@ Each section has its own pool, whichever is current at the end.
	ldr r0, =counter
	.section .text.other, "ax"
	ldr r1, =0x12345678
	.ltorg
	.data
	.byte 1
	.bss
counter: .zero 4
