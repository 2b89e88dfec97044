.globl _start
::_start put $1F in r3 -- thirty-one
  jmp @f
  halt
1: again r3
  jmp :end
::end halt
