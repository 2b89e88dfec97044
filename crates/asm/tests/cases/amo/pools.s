; Large numbers and addresses go through a pool; the last entries land in whichever section is current.
start:	mov r1, $010
	mov r2, $0x12345678
	mov r3, text
	ldr r4, [r3]
	jmp lr
	.ltorg
	mov r5, text + 1
	MOV R6, $'a'
	.data
text:	.string "abc"
