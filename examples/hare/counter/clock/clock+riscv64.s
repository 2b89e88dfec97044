.section .text.clock.ticks
.global clock.ticks
clock.ticks:
	rdtime a0
	ret

.section .text.clock.relax
.global clock.relax
clock.relax:
	nop
	ret
