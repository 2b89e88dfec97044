/* Integer helpers for 64 bits. */
#define BITS HELPER_BITS(64)
#include "integer.h"

Unsigned __muldi3(Unsigned a, Unsigned b) { return multiply(a, b); }
Unsigned __udivdi3(Unsigned a, Unsigned b) { return divide(a, b, QUOTIENT); }
Unsigned __umoddi3(Unsigned a, Unsigned b) { return divide(a, b, REMAINDER); }
Signed __divdi3(Signed a, Signed b) { return signed_quotient(a, b); }
Signed __moddi3(Signed a, Signed b) { return signed_remainder(a, b); }
Unsigned __ashldi3(Unsigned a, int count) { return shift_left(a, count); }
Unsigned __lshrdi3(Unsigned a, int count) { return shift_right(a, count); }
Signed __ashrdi3(Signed a, int count) { return shift_right_signed(a, count); }
int __clzdi2(Unsigned a) { return leading_zeros(a); }
int __ctzdi2(Unsigned a) { return trailing_zeros(a); }
int __popcountdi2(Unsigned a) { return count_ones(a); }
