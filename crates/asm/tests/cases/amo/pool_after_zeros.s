; A zeroed section cannot hold the pool.
	mov r1, counter
	.bss
counter: .zero 4
