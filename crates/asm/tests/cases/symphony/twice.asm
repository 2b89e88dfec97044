include parts/inner
jmp inner.deep
include parts/inner
jmp inner.deep
