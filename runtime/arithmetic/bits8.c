/* Integer helpers for 8 bits. */
#define BITS HELPER_BITS(8)
#include "integer.h"

Unsigned __mulqi3(Unsigned a, Unsigned b) { return multiply(a, b); }
Unsigned __udivqi3(Unsigned a, Unsigned b) { return divide(a, b, QUOTIENT); }
Unsigned __umodqi3(Unsigned a, Unsigned b) { return divide(a, b, REMAINDER); }
Signed __divqi3(Signed a, Signed b) { return signed_quotient(a, b); }
Signed __modqi3(Signed a, Signed b) { return signed_remainder(a, b); }
Unsigned __ashlqi3(Unsigned a, int count) { return shift_left(a, count); }
Unsigned __lshrqi3(Unsigned a, int count) { return shift_right(a, count); }
Signed __ashrqi3(Signed a, int count) { return shift_right_signed(a, count); }
int __clzqi2(Unsigned a) { return leading_zeros(a); }
int __ctzqi2(Unsigned a) { return trailing_zeros(a); }
int __popcountqi2(Unsigned a) { return count_ones(a); }
