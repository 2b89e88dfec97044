/* Integer helpers for 16 bits. */
#define BITS HELPER_BITS(16)
#include "integer.h"

Unsigned __mulhi3(Unsigned a, Unsigned b) { return multiply(a, b); }
Unsigned __udivhi3(Unsigned a, Unsigned b) { return divide(a, b, QUOTIENT); }
Unsigned __umodhi3(Unsigned a, Unsigned b) { return divide(a, b, REMAINDER); }
Signed __divhi3(Signed a, Signed b) { return signed_quotient(a, b); }
Signed __modhi3(Signed a, Signed b) { return signed_remainder(a, b); }
Unsigned __ashlhi3(Unsigned a, int count) { return shift_left(a, count); }
Unsigned __lshrhi3(Unsigned a, int count) { return shift_right(a, count); }
Signed __ashrhi3(Signed a, int count) { return shift_right_signed(a, count); }
int __clzhi2(Unsigned a) { return leading_zeros(a); }
int __ctzhi2(Unsigned a) { return trailing_zeros(a); }
int __popcounthi2(Unsigned a) { return count_ones(a); }
