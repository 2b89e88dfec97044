.section .text.clock.ticks
.global clock.ticks
clock.ticks:
	rdtsc
	shlq $32, %rdx
	orq %rdx, %rax
	ret

.section .text.clock.relax
.global clock.relax
clock.relax:
	pause
	ret
