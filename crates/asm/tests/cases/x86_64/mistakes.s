	mov %ah, %sil
	addq $0x100000000, %rax
	movl %rax, %ebx
	mov (%rax,%rsp), %ebx
	addz %eax, %ebx
