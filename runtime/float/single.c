/* Arithmetic on 32-bit floats. */
#define WIDTH 32
#include "binary.h"

float __pack_single(int negative, int exponent, Bits significand)
{
    return round_to_nearest(negative, exponent, significand);
}

Bits __unpack_single(Bits bits, int *exponent)
{
    return normalize(bits, exponent);
}

float __addsf3(float a, float b) { return add(to_bits(a), to_bits(b)); }
float __subsf3(float a, float b) { return add(to_bits(a), to_bits(b) ^ SIGN); }
float __mulsf3(float a, float b) { return multiply(to_bits(a), to_bits(b)); }
float __divsf3(float a, float b) { return divide(to_bits(a), to_bits(b)); }
float __negsf2(float a) { return from_bits(to_bits(a) ^ SIGN); }
float __sqrtsf2(float a) { return square_root(to_bits(a)); }

int __eqsf2(float a, float b) { return compare(to_bits(a), to_bits(b), 1); }
int __nesf2(float a, float b) { return compare(to_bits(a), to_bits(b), 1); }
int __ltsf2(float a, float b) { return compare(to_bits(a), to_bits(b), 1); }
int __lesf2(float a, float b) { return compare(to_bits(a), to_bits(b), 1); }
int __gtsf2(float a, float b) { return compare(to_bits(a), to_bits(b), -1); }
int __gesf2(float a, float b) { return compare(to_bits(a), to_bits(b), -1); }
int __unordsf2(float a, float b) { return is_not_a_number(to_bits(a)) || is_not_a_number(to_bits(b)); }
