/* Arithmetic on 64-bit floats. */
#if __DBL_MANT_DIG__ == 53

#define WIDTH 64
#include "binary.h"

double __pack_double(int negative, int exponent, Bits significand)
{
    return round_to_nearest(negative, exponent, significand);
}

Bits __unpack_double(Bits bits, int *exponent)
{
    return normalize(bits, exponent);
}

double __adddf3(double a, double b) { return add(to_bits(a), to_bits(b)); }
double __subdf3(double a, double b) { return add(to_bits(a), to_bits(b) ^ SIGN); }
double __muldf3(double a, double b) { return multiply(to_bits(a), to_bits(b)); }
double __divdf3(double a, double b) { return divide(to_bits(a), to_bits(b)); }
double __negdf2(double a) { return from_bits(to_bits(a) ^ SIGN); }
double __sqrtdf2(double a) { return square_root(to_bits(a)); }

int __eqdf2(double a, double b) { return compare(to_bits(a), to_bits(b), 1); }
int __nedf2(double a, double b) { return compare(to_bits(a), to_bits(b), 1); }
int __ltdf2(double a, double b) { return compare(to_bits(a), to_bits(b), 1); }
int __ledf2(double a, double b) { return compare(to_bits(a), to_bits(b), 1); }
int __gtdf2(double a, double b) { return compare(to_bits(a), to_bits(b), -1); }
int __gedf2(double a, double b) { return compare(to_bits(a), to_bits(b), -1); }
int __unorddf2(double a, double b) { return is_not_a_number(to_bits(a)) || is_not_a_number(to_bits(b)); }

#endif
