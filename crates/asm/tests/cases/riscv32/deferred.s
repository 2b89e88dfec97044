# Values that are known only later still get the shortest form.
start:	li a0, small
	li a1, round
	li a2, large
	li a3, end - start
	.zero padding
	.uleb128 end - start + 120
	.org 0x24, 0xEE
end:
	small = 5
	round = 0x7000
	large = 0x12345678
	padding = 3
