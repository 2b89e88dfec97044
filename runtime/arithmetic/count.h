/* Counting bits: find the word that matters, then search within it. */

#define TOP_BITS(count) ((Digit)((Digit)-1 << (WORD_BITS - (count))))

INLINE int leading_zeros(Unsigned value)
{
    int count = 0;
    if (!value)
        return BITS;
#if BITS > WORD_BITS
    for (; !(Digit)(value >> (BITS - WORD_BITS)); value <<= WORD_BITS)
        count += WORD_BITS;
    Digit digit = value >> (BITS - WORD_BITS);
#else
    Digit digit = (Digit)value << (WORD_BITS - BITS);
#endif
    for (; UNROLLED && !(digit & TOP_BITS(WORD_BITS / 4)); digit <<= WORD_BITS / 4)
        count += WORD_BITS / 4;
    for (; !(digit & TOP_BITS(1)); digit += digit)
        count++;
    return count;
}

INLINE int trailing_zeros(Unsigned value)
{
    int count = 0;
    if (!value)
        return BITS;
#if BITS > WORD_BITS
    for (; !(Digit)value; value >>= WORD_BITS)
        count += WORD_BITS;
#endif
    Digit digit = value;
    for (; UNROLLED && !(digit & 15); digit >>= 4)
        count += 4;
    for (Digit bit = 1; !(digit & bit); bit += bit)
        count++;
    return count;
}

INLINE int count_ones(Unsigned value)
{
    int count = 0;
    for (; value; value &= value - (Unsigned)1)
        count++;
    return count;
}
