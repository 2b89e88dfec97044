// A line that comes twice is encoded once, unless it names a symbol.
	.set size, 8
start:	addq $size, %rax
	.set size, 800
	addq $size, %rax
	mov %ah, %bl
	mov %sil, %bl
	mov %sil, %bl
	.p2align 4
// A symbol needs the wide field, but no longer instruction than a number does.
	movl start(%rax), %ecx
	addl $start, %eax
	movq $start, %rax
	movq $0x123456789, %rax
// Before `(%rip)`, a number is a distance and a label is an address.
	lea 0(%rip), %rax
	lea start(%rip), %rax
	cmpl $1, later(%rip)
	jne start
	lock addl $1, (%rax)
later:	rep stosq
	.loc 1 20 3 view .LVU1
	.uleb128 .LVU1
