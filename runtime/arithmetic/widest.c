/* Integer helpers for as many whole words as 128 bits hold. */
#define BITS WIDEST_BITS
#include "integer.h"

Unsigned __multi3(Unsigned a, Unsigned b) { return multiply(a, b); }
Unsigned __udivti3(Unsigned a, Unsigned b) { return divide(a, b, QUOTIENT); }
Unsigned __umodti3(Unsigned a, Unsigned b) { return divide(a, b, REMAINDER); }
Signed __divti3(Signed a, Signed b) { return signed_quotient(a, b); }
Signed __modti3(Signed a, Signed b) { return signed_remainder(a, b); }
Unsigned __ashlti3(Unsigned a, int count) { return shift_left(a, count); }
Unsigned __lshrti3(Unsigned a, int count) { return shift_right(a, count); }
Signed __ashrti3(Signed a, int count) { return shift_right_signed(a, count); }
int __clzti2(Unsigned a) { return leading_zeros(a); }
int __ctzti2(Unsigned a) { return trailing_zeros(a); }
int __popcountti2(Unsigned a) { return count_ones(a); }
