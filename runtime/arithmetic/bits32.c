/* Integer helpers for 32 bits. */
#define BITS HELPER_BITS(32)
#include "integer.h"

Unsigned __mulsi3(Unsigned a, Unsigned b) { return multiply(a, b); }
Unsigned __udivsi3(Unsigned a, Unsigned b) { return divide(a, b, QUOTIENT); }
Unsigned __umodsi3(Unsigned a, Unsigned b) { return divide(a, b, REMAINDER); }
Signed __divsi3(Signed a, Signed b) { return signed_quotient(a, b); }
Signed __modsi3(Signed a, Signed b) { return signed_remainder(a, b); }
Unsigned __ashlsi3(Unsigned a, int count) { return shift_left(a, count); }
Unsigned __lshrsi3(Unsigned a, int count) { return shift_right(a, count); }
Signed __ashrsi3(Signed a, int count) { return shift_right_signed(a, count); }
int __clzsi2(Unsigned a) { return leading_zeros(a); }
int __ctzsi2(Unsigned a) { return trailing_zeros(a); }
int __popcountsi2(Unsigned a) { return count_ones(a); }
