	mov r4, #1
	mov.w r4, r5
	jne .+3
