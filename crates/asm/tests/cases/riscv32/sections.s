	.file "sections.c"
	.cfi_startproc
	.include "parts/inner.inc"
	.data
	.word zeroed, merged
	.section .rodata.str1.1, "aMS", @progbits, 1
	.string "hi"
	.previous
	.word 2
	.local zeroed
	.comm zeroed, 3, 8
	.comm merged, 4
	.warning "only a warning"
