.globl _start
_start: put 30 in r3
  bump r3
  again r3
  halt
