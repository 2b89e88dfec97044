/* Integer helpers for 48 bits. */
#define BITS HELPER_BITS(48)
#include "integer.h"

Unsigned __mulpdi3(Unsigned a, Unsigned b) { return multiply(a, b); }
Unsigned __udivpdi3(Unsigned a, Unsigned b) { return divide(a, b, QUOTIENT); }
Unsigned __umodpdi3(Unsigned a, Unsigned b) { return divide(a, b, REMAINDER); }
Signed __divpdi3(Signed a, Signed b) { return signed_quotient(a, b); }
Signed __modpdi3(Signed a, Signed b) { return signed_remainder(a, b); }
Unsigned __ashlpdi3(Unsigned a, int count) { return shift_left(a, count); }
Unsigned __lshrpdi3(Unsigned a, int count) { return shift_right(a, count); }
Signed __ashrpdi3(Signed a, int count) { return shift_right_signed(a, count); }
int __clzpdi2(Unsigned a) { return leading_zeros(a); }
int __ctzpdi2(Unsigned a) { return trailing_zeros(a); }
int __popcountpdi2(Unsigned a) { return count_ones(a); }
