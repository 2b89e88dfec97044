/* Shifts by a variable count, from shifts by constants or of single words. */

#if defined __ISACC_HAS_BARREL_SHIFT__ && BITS == 2 * WORD_BITS

INLINE Unsigned join(Digit high, Digit low)
{
    return (Unsigned)high << WORD_BITS | low;
}

/* Bits that cross between the words move in two steps, since a shift by a whole word is undefined. */
INLINE Unsigned shift_left(Unsigned value, int count)
{
    Digit high = value >> WORD_BITS, low = value;
    if (count >= WORD_BITS)
        return join(low << (count - WORD_BITS), 0);
    return join(high << count | low >> 1 >> (WORD_BITS - 1 - count), low << count);
}

INLINE Unsigned shift_right(Unsigned value, int count)
{
    Digit high = value >> WORD_BITS, low = value;
    if (count >= WORD_BITS)
        return high >> (count - WORD_BITS);
    return join(high >> count, low >> count | high << 1 << (WORD_BITS - 1 - count));
}

#else

/* Whole words move first, which takes no shift instruction; then four bits at a time, if that is cheap; then one. */
#define SHIFT_BY_STEPS(assign)                                         \
    for (; BITS > WORD_BITS && count >= WORD_BITS; count -= WORD_BITS) \
        value assign WORD_BITS % BITS;                                 \
    for (; FOUR_AT_ONCE && count >= 4; count -= 4)                     \
        value assign 4;                                                \
    for (; count > 0; count--)                                         \
        value assign 1;

#if !defined __OPTIMIZE_SIZE__ && (defined __ISACC_HAS_BARREL_SHIFT__ || BITS <= WORD_BITS)
#define FOUR_AT_ONCE 1
#else
#define FOUR_AT_ONCE 0
#endif

INLINE Unsigned shift_left(Unsigned value, int count)
{
    SHIFT_BY_STEPS(<<=)
    return value;
}

INLINE Unsigned shift_right(Unsigned value, int count)
{
    SHIFT_BY_STEPS(>>=)
    return value;
}

#endif

/* The complement of a negative number shifts in zeros where the number shifts in ones. */
INLINE Signed shift_right_signed(Signed value, int count)
{
    Unsigned sign = value < 0 ? (Unsigned)-1 : 0;
    return shift_right((Unsigned)value ^ sign, count) ^ sign;
}
