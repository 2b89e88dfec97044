/* The bits of IEEE numbers, and the two steps that soft floats, text conversion and <math.h> are built on. */
#ifndef _ISACC_FLOATS_H
#define _ISACC_FLOATS_H

#include <isacc/exact.h>

/*
 * Rounds significand * 2^exponent to the nearest number, with ties to even. The lowest bit may stand for a nonzero
 * remainder (a "sticky" bit), if the significand has at least two bits more than the format keeps.
 */
float __pack_single(int negative, int exponent, Unsigned32 significand);

/*
 * Splits the magnitude of a finite number into significand * 2^exponent. The significand's leading one is in the
 * second highest bit, also for subnormals, unless it is zero.
 */
Unsigned32 __unpack_single(Unsigned32 bits, int *exponent);

#if __DBL_MANT_DIG__ == 53
#define DOUBLE_WIDTH 64
typedef Unsigned64 DoubleBits;
double __pack_double(int negative, int exponent, Unsigned64 significand);
Unsigned64 __unpack_double(Unsigned64 bits, int *exponent);
#else
#define DOUBLE_WIDTH 32
typedef Unsigned32 DoubleBits;
#define __pack_double __pack_single
#define __unpack_double __unpack_single
#endif

#define SINGLE_INFINITY ((Unsigned32)0x7F800000)
#define DOUBLE_FRACTION_BITS (__DBL_MANT_DIG__ - 1)
#define DOUBLE_BIAS (__DBL_MAX_EXP__ - 1)
#define DOUBLE_SIGN ((DoubleBits)1 << (DOUBLE_WIDTH - 1))
#define DOUBLE_INFINITY (DOUBLE_SIGN - ((DoubleBits)1 << DOUBLE_FRACTION_BITS))

static inline Unsigned32 single_bits(float value)
{
    union { float value; Unsigned32 bits; } both = {.value = value};
    return both.bits;
}

static inline float single_from(Unsigned32 bits)
{
    union { float value; Unsigned32 bits; } both = {.bits = bits};
    return both.value;
}

static inline DoubleBits double_bits(double value)
{
    union { double value; DoubleBits bits; } both = {.value = value};
    return both.bits;
}

static inline double double_from(DoubleBits bits)
{
    union { double value; DoubleBits bits; } both = {.bits = bits};
    return both.value;
}

/* Like __pack_single, for a significand as wide as a double whose leading one is in one of the two highest bits. */
static inline float pack_narrowed(int negative, int exponent, DoubleBits significand)
{
    Unsigned32 high = (Unsigned32)(significand >> (DOUBLE_WIDTH - 32));
    int inexact = DOUBLE_WIDTH > 32 && (Unsigned32)significand != 0;
    return __pack_single(negative, exponent + (DOUBLE_WIDTH - 32), high | inexact);
}

#endif
