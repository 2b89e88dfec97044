	.byte 1, -1, 255
	.balign 4, 0xAA
	.half 0x1234
	.2byte -2
	.8byte 0x1122334455667788
	.octa 0x0102030405060708090A0B0C0D0E0F10
	.float 1.5, -0.1
	.double 1e100
	.ascii "a#b;c\t\101\x42\\\"", "é"
	.asciz "z"
	.string16 "w"
	.uleb128 624485
	.sleb128 -123456
	.space 3, 7
	.fill 2, 2, 0x0102
	.p2align 2, 0
	.org . + 4, 9
	.pushsection .note.unloaded, ""
	.popsection
	nop
	.p2align 4
	.p2align 6, , 4
	.p2align 6
