/*
 * Long division in binary. The divisor is first lined up with the dividend, so the time depends on the length of the
 * quotient. Dividing by zero gives all ones and leaves the dividend as the remainder.
 */

enum { QUOTIENT, REMAINDER };

#if BITS / 2 % WORD_BITS == 0
#define NARROW_BITS (BITS / 2)
#else
#define NARROW_BITS WORD_BITS
#endif

#if BITS <= WORD_BITS && !defined __OPTIMIZE_SIZE__
#define DIVIDE_LINKAGE INLINE
#else
#define DIVIDE_LINKAGE static __attribute__((noinline))
#endif

/* Shifts the dividend for the test, because shifting the divisor could overflow. */
#define DIVIDE_STEP(place)            \
    if (rest >> (place) >= divisor) { \
        rest -= divisor << (place);   \
        quotient |= 1 << (place);     \
    }

DIVIDE_LINKAGE Unsigned divide(Unsigned rest, Unsigned divisor, int wanted)
{
    if (rest < divisor)
        return wanted == REMAINDER ? rest : 0;
    if (!divisor)
        return wanted == REMAINDER ? rest : (Unsigned)-1;
#if BITS > WORD_BITS
    if (!(rest >> NARROW_BITS)) {
        unsigned _BitInt(NARROW_BITS) narrow_rest = rest, narrow_divisor = divisor;
        return wanted == REMAINDER ? narrow_rest % narrow_divisor : narrow_rest / narrow_divisor;
    }
#endif
    Unsigned quotient = 0;
#if UNROLLED
    Unsigned original = divisor;
    for (Unsigned ceiling = rest >> 4; divisor <= ceiling;)
        divisor <<= 4;
    for (;;) {
        DIVIDE_STEP(3)
        DIVIDE_STEP(2)
        DIVIDE_STEP(1)
        DIVIDE_STEP(0)
        if (divisor == original)
            break;
        divisor >>= 4;
        quotient <<= 4;
    }
#else
    Digit places = 1;
    for (Unsigned ceiling = rest >> 1; divisor <= ceiling; places++)
        divisor += divisor;
    do {
        quotient += quotient;
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= 1;
        }
        divisor >>= 1;
    } while (--places);
#endif
    return wanted == REMAINDER ? rest : quotient;
}

INLINE Unsigned magnitude(Signed value)
{
    return value < 0 ? -(Unsigned)value : (Unsigned)value;
}

INLINE Signed signed_quotient(Signed dividend, Signed divisor)
{
    int negative = (dividend ^ divisor) < 0;
    Unsigned quotient = divide(magnitude(dividend), magnitude(divisor), QUOTIENT);
    return negative ? -quotient : quotient;
}

INLINE Signed signed_remainder(Signed dividend, Signed divisor)
{
    int negative = dividend < 0;
    Unsigned rest = divide(magnitude(dividend), magnitude(divisor), REMAINDER);
    return negative ? -rest : rest;
}
