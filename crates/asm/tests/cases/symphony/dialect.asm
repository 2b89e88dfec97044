jmp start // over the globals
@0x10
const TEN = 010
const ALSO = TEN
start: mov r1, ALSO
  mov r13, .8
  jmp lib.double /* a label may be used
  before its file is included */
loop: jne loop
  call lib.inner.deep
include parts/library as lib
  cmp lib.RESULT, lib.SIZE
  jmp .-4
text: "a;b\n" U8 0 'c' `d` U16 #xBEEF U24 0b1_0000
U8 300
