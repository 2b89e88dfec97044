/* Conversions between the two float formats. A NaN keeps the top of its payload and becomes quiet. */
#include <isacc/floats.h>

#if DOUBLE_WIDTH == 64

#define SINGLE_FRACTION ((Unsigned32)0x007FFFFF)
#define SINGLE_QUIET ((Unsigned32)0x00400000)
#define EXTRA_FRACTION_BITS (53 - 24)

double __extendsfdf2(float value)
{
    Unsigned32 bits = single_bits(value);
    int negative = (int)(bits >> 31), exponent;
    if ((bits & SINGLE_INFINITY) == SINGLE_INFINITY) {
        Unsigned64 fraction = bits & SINGLE_FRACTION ? (bits & SINGLE_FRACTION) | SINGLE_QUIET : 0;
        return double_from((negative ? DOUBLE_SIGN : 0) | DOUBLE_INFINITY | fraction << EXTRA_FRACTION_BITS);
    }
    Unsigned64 significand = __unpack_single(bits, &exponent);
    return __pack_double(negative, exponent - 32, significand << 32);
}

float __truncdfsf2(double value)
{
    Unsigned64 bits = double_bits(value) & ~DOUBLE_SIGN;
    int negative = double_bits(value) >= DOUBLE_SIGN, exponent;
    if (bits > DOUBLE_INFINITY) {
        Unsigned32 fraction = (Unsigned32)(bits >> EXTRA_FRACTION_BITS) & SINGLE_FRACTION;
        return single_from((Unsigned32)negative << 31 | SINGLE_INFINITY | SINGLE_QUIET | fraction);
    }
    /* Infinity unpacks as a huge number, and overflows back to infinity. */
    Unsigned64 significand = __unpack_double(bits, &exponent);
    return pack_narrowed(negative, exponent, significand);
}

#endif
