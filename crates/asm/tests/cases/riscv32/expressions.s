start:	.word 1 + 2 * 3, 1 + 2 << 3, 6 - 4 | 1, 7 / 2, -7 / 2, -7 % 4, ~5, !5
	.word 2 > 1, 2 <= 1, 3 <> 3, 3 == 3, 2 && 4, 0 || 0, 6 ^ 3, 0 ! 1
	.word 010, 0x1F, 0b101, 'a', '\n', '#', ';', -1 >> 33
	.word end - start, (end - start) / 4, later + 1, end + 4, . - start
	.set count, 1
	.word count
	count = count + 1
	.word count
	.equ middle, . + 4
	.word middle
1:	.word 1b, 1f
1:	.word 1b; .word 2f  /* two statements */
2:	addi a0, zero, %lo(end)
	addi a1, zero, 5
	.equ later, 0x7FF
end:
