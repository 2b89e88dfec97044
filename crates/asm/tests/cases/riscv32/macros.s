	.macro save register, offset=0
	sw \register, \offset\()(sp)
	.endm
	.macro total first:req, rest:vararg
	.ifb \rest
	.word \first
	.exitm
	.endif
	.word \first + 1
	total \rest
	.endm
	.macro spin
again\@: j again\@
	.endm
	save ra
	SAVE s0 4
	save offset=4 + 4, register=s1
	total 1, 2, 3
	spin
	spin
	n = 0
	.rept 2
	.rept 2
	.byte n
	n = n + 1
	.endr
	.endr
	.irp register, a0, a1
	mv \register, zero
	.endr
	.irpc digit, 1234
	.byte \digit
	.endr
	.if n == 3
	.error "no"
	.elseif n == 4
	.ifdef nothing
	.word 1
	.else
	.word 2
	.endif
	.else
	not even assembly
	.endif
	.ifc a,a
	.word 3
	.endif
	.end
	nor is this
