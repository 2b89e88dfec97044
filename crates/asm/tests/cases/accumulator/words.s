; Addresses count 16-bit words. An address from the linker takes the long form.
start:	lda 5
	lda 0x100
	lda text
	lda end - text
	add #-1
	jmp [3]
	jmp start
text:	.ascii "ab"
	.byte 0xFFFF
	.word text
	.long 0x12345678
end:
