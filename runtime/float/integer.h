/*
 * Conversions between one float format and integers. The including file defines WIDTH.
 * These are macros over the integer's type, so that converting an `int` computes no more bits than it must.
 * Out of range, which C leaves undefined, a conversion gives the nearest integer, as the compiler's folding does.
 */
#include "format.h"

#if defined __SIZEOF_INT128__ && WIDEST_BITS == 128
typedef __int128 SignedWidest;
typedef unsigned __int128 UnsignedWidest;
#else
typedef _BitInt(WIDEST_BITS) SignedWidest;
typedef unsigned _BitInt(WIDEST_BITS) UnsignedWidest;
#endif

#define RETURN_AS_FLOAT(Unsigned, value, negative)                      \
    Unsigned magnitude = negative ? -(Unsigned)value : (Unsigned)value; \
    int exponent = 0;                                                   \
    for (; magnitude != (Bits)magnitude; exponent++)                    \
        magnitude = magnitude >> 1 | (magnitude & 1);                   \
    return pack(negative, exponent, (Bits)magnitude)

#define RETURN_AS_INTEGER(Unsigned, bits, value, is_signed)                                  \
    int exponent, negative = is_negative(to_bits(value));                                    \
    Bits significand = unpack(to_bits(value), &exponent);                                    \
    int length = exponent + (WIDTH - 1);                                                     \
    if (length <= 0 || (negative && !is_signed) || is_not_a_number(to_bits(value)))          \
        return 0;                                                                            \
    if (length > bits - is_signed || !is_finite(to_bits(value)))                             \
        return ((Unsigned)-1 >> is_signed) + negative;                                       \
    Unsigned magnitude = bits < WIDTH || exponent < 0 ? (Unsigned)(significand >> -exponent) \
                                                      : (Unsigned)significand << exponent;   \
    return negative ? -magnitude : magnitude
