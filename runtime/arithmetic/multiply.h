/* Multiplication by shifting and adding. The time depends on the length of the multiplier, so that is made short. */

/* Returns sum + value * digit. */
INLINE Unsigned add_multiple(Unsigned sum, Unsigned value, Digit digit)
{
#if UNROLLED
    for (;;) {
        if (digit & 1)
            sum += value;
        if (digit & 2)
            sum += value << 1;
        if (digit & 4)
            sum += value << 2;
        if (digit & 8)
            sum += value << 3;
        digit >>= 4;
        if (!digit)
            return sum;
        value <<= 4;
    }
#else
    /* A mask moves left instead of the digit moving right, because any CPU can double a number in one step. */
    for (Digit bit = 1; digit; bit += bit, value += value) {
        if (digit & bit) {
            digit ^= bit;
            sum += value;
        }
    }
    return sum;
#endif
}

INLINE Unsigned multiply(Unsigned value, Unsigned multiplier)
{
#ifndef __OPTIMIZE_SIZE__
    if ((Signed)multiplier < 0) {
        value = -value;
        multiplier = -multiplier;
    }
    Unsigned other = value;
    if (other < multiplier) {
        value = multiplier;
        multiplier = other;
    } else if (-other < multiplier) {
        value = -multiplier;
        multiplier = -other;
    }
#endif
#if BITS > WORD_BITS
    Unsigned product = 0;
    for (; multiplier; multiplier >>= WORD_BITS, value <<= WORD_BITS)
        product = add_multiple(product, value, (Digit)multiplier);
    return product;
#else
    return add_multiple(0, value, multiplier);
#endif
}
