start:	mov @r4+, -2(r5)
	mov #start, &0x200
	mov.b 1 + 2(sp), r4
	jne start
	ret
