.section .text.clock.ticks
.global clock.ticks
clock.ticks:
	mrs x0, cntvct_el0
	ret

.section .text.clock.relax
.global clock.relax
clock.relax:
	yield
	ret
