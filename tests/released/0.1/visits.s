.globl visit
visit:
  recall a0, 8
  addi a0, a0, 1
  keep a0, 8
  jmp lr
