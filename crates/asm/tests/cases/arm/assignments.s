@ A symbol may have the name of an instruction.
b = 3
ldr = b + 1
	mov r0, #b
	ldr r1, =ldr
