; The part of tasks.c that C cannot say: the vector table and the switch between tasks.

	.text
	.global	install_vectors
install_vectors:
	mov	r0, vectors
	setvt	r0, $0
	jmp	lr
	.ltorg

	.global	stop_machine
stop_machine:
	lock
stopped:
	jmp	stopped

	.macro	each_register operation
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,31
	\operation \n
	.endr
	.endm

	.macro	save n
	str	[sp, $4 * \n], r\n
	.endm

	.macro	restore n
	ldr	r\n, [sp, $4 * \n]
	.endm

; Only the fourth vector, the hardware's, is used. It arrives with the address to resume at in r26.
vectors:
	jmp	stopped
	jmp	stopped
	jmp	stopped
	sub	sp, sp, $128
	each_register save
	mov	r2, sp
	jal	on_interrupt
	mov	sp, r0
	each_register restore
	add	sp, sp, $128
	ret	r26
