	add r1, r2, 4
	add r1, r2, $32768
	and r1, r32, r2
	ldr r1, [r2, $4
	mvo r1, r2
	jmp 6
	.align 40
