# The last branch grows, which pushes the first out of reach. The second just reaches.
start:	beqz a0, edge
	beqz a1, edge
	bltu a0, a1, far
	.zero 4080
edge:	nop
	.zero 8
far:	bnez a0, start
