/* Integer helpers for 24 bits. */
#define BITS HELPER_BITS(24)
#include "integer.h"

Unsigned __mulpsi3(Unsigned a, Unsigned b) { return multiply(a, b); }
Unsigned __udivpsi3(Unsigned a, Unsigned b) { return divide(a, b, QUOTIENT); }
Unsigned __umodpsi3(Unsigned a, Unsigned b) { return divide(a, b, REMAINDER); }
Signed __divpsi3(Signed a, Signed b) { return signed_quotient(a, b); }
Signed __modpsi3(Signed a, Signed b) { return signed_remainder(a, b); }
Unsigned __ashlpsi3(Unsigned a, int count) { return shift_left(a, count); }
Unsigned __lshrpsi3(Unsigned a, int count) { return shift_right(a, count); }
Signed __ashrpsi3(Signed a, int count) { return shift_right_signed(a, count); }
int __clzpsi2(Unsigned a) { return leading_zeros(a); }
int __ctzpsi2(Unsigned a) { return trailing_zeros(a); }
int __popcountpsi2(Unsigned a) { return count_ones(a); }
