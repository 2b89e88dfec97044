.arch odd
.globl _start
_start:
  places !! first, so that its counts are small
  say r2; print #010; tell =3
  mov r3, 2; say [r3]+; say r3
  table 0xC003, 0.5
  floats -1.5, 2.0
  sum {r1-r3}
  range {r2, r3}
  offset -5
  scatter {36}
  sized lo:0x1200+0x34
  name r3; name r4; name %top; name r9
  jmp 1f
  unknown r0
1:
  late 2f
  zero0
  illegal
2:
  skip
  say #99
  one1
  far _start
  count 5
.option noshort
  count 5
  mov r3, -250; mov r4, 7
  integers r3, r4
  reals -2.5, 9.0
  halt
.ltorg
.align 3
.word 0x1234
