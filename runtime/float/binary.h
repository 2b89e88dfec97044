/*
 * IEEE 754 arithmetic for one format, rounding to nearest with ties to even. The including file defines WIDTH.
 *
 * Every operation unpacks its operands to normalized integers, computes a few more bits than the format keeps plus a
 * sticky bit, and packs the result. Subnormals, overflow and rounding are thus handled in two places only, which keeps
 * the code small on CPUs where one operation on a Bits takes a dozen instructions.
 */
#include "format.h"

static Bits shift_right_sticky(Bits value, int count)
{
    if (count >= WIDTH)
        return value != 0;
    Bits kept = value >> count;
    return kept | (kept << count != value);
}

static inline Bits normalize(Bits bits, int *exponent)
{
    int biased = (int)((bits & ~SIGN) >> (PRECISION - 1));
    Bits significand = (bits & (HIDDEN - 1)) << (SPARE - 1);
    if (biased) {
        significand |= LEADING;
    } else if (significand) {
        for (biased = 1; !(significand & LEADING); biased--)
            significand <<= 1;
    }
    *exponent = biased - BIAS - (WIDTH - 2);
    return significand;
}

static inline Float round_to_nearest(int negative, int exponent, Bits significand)
{
    Bits sign = negative ? SIGN : 0;
    if (!significand)
        return from_bits(sign);
    for (; significand < SIGN >> 15; exponent -= 16)
        significand <<= 16;
#if defined __ISACC_HAS_BARREL_SHIFT__ && !defined __OPTIMIZE_SIZE__
    for (; significand < SIGN >> 3; exponent -= 4)
        significand <<= 4;
#endif
    for (; !is_negative(significand); exponent--)
        significand <<= 1;

    /* One less than the biased exponent: the leading bit adds the rest, unless the result is subnormal. */
    exponent += WIDTH - 1 + BIAS - 1;
    if (exponent >= 2 * BIAS)
        return from_bits(sign | INFINITE);
    if (exponent < 0) {
        significand = shift_right_sticky(significand, -exponent);
        exponent = 0;
    }
    unsigned rest = (unsigned)significand & ((1u << SPARE) - 1);
    Bits bits = ((Bits)exponent << (PRECISION - 1)) + (significand >> SPARE);
    if (rest + ((unsigned)bits & 1) > 1u << (SPARE - 1))
        bits++;
    return from_bits(sign | bits);
}

static Float add(Bits a, Bits b)
{
    if ((a & ~SIGN) < (b & ~SIGN)) {
        Bits smaller = a;
        a = b;
        b = smaller;
    }
    if (!is_finite(a))
        return from_bits(is_not_a_number(a) ? a | QUIET : (a ^ b) == SIGN ? NOT_A_NUMBER : a);
    if (is_zero(b))
        return from_bits(is_zero(a) ? a & b : a);

    int negative = is_negative(a), subtracts = is_negative(a ^ b), exponent, smaller_exponent;
    a = unpack(a, &exponent);
    b = unpack(b, &smaller_exponent);
    b = shift_right_sticky(b, exponent - smaller_exponent);
    a = subtracts ? a - b : a + b;
    return pack(negative && a, exponent, a);
}

/* Returns a * b / LEADING, with a sticky bit. */
static inline Bits multiply_significands(Bits a, Bits b)
{
#if defined __ISACC_HAS_MULTIPLY__ && WIDTH == 32 && __ISACC_WORD_BITS__ >= 16
    Unsigned64 product = (Unsigned64)(a << 1) * (b << 1);
    return (Bits)(product >> 32) | ((Bits)product != 0);
#elif defined __ISACC_HAS_MULTIPLY__ && __ISACC_WORD_BITS__ >= 32
    Unsigned32 a_high = a >> 31, a_low = a << 1, b_high = b >> 31, b_low = b << 1;
    Bits low = (Bits)a_low * b_low;
    Bits first = (Bits)a_high * b_low + (low >> 32);
    Bits second = (Bits)a_low * b_high + (Unsigned32)first;
    return ((Bits)a_high * b_high + (first >> 32) + (second >> 32)) | ((Unsigned32)(low | second) != 0);
#else
    /* From the lowest bit of b, a word at a time, so that only the sum is shifted at full width. */
    Bits product = 0;
    Word sticky = 0;
    for (int left = WIDTH - 1; left > 0; left -= __ISACC_WORD_BITS__) {
        Word digit = (Word)b, bit = 1;
        b = b >> 1 >> (__ISACC_WORD_BITS__ - 1) % WIDTH;
        if (!digit && !product)
            continue;
        for (int count = left < __ISACC_WORD_BITS__ ? left : __ISACC_WORD_BITS__; count; count--, bit += bit) {
            sticky |= (Word)product;
            product >>= 1;
            if (digit & bit)
                product += a;
        }
    }
    return product | (sticky & 1);
#endif
}

/* The product, when an operand is infinite or a NaN, or when it is zero. */
static Float special_product(Bits a, Bits b)
{
    if (is_not_a_number(a) || is_not_a_number(b))
        return from_bits((is_not_a_number(a) ? a : b) | QUIET);
    Bits sign = (a ^ b) & SIGN;
    if (is_zero(a) || is_zero(b))
        return from_bits(is_finite(a | b) ? sign : NOT_A_NUMBER);
    return from_bits(sign | INFINITE);
}

static Float multiply(Bits a, Bits b)
{
    if (!is_finite(a) || !is_finite(b))
        return special_product(a, b);
    int negative = is_negative(a ^ b), a_exponent, b_exponent;
    a = unpack(a, &a_exponent);
    b = unpack(b, &b_exponent);
    return pack(negative, a_exponent + b_exponent + (WIDTH - 2), multiply_significands(a, b));
}

static Float divide(Bits a, Bits b)
{
    /* Dividing by zero or infinity is multiplying by the other. */
    if (is_zero(b) || (b & ~SIGN) == INFINITE)
        return special_product(a, b ^ INFINITE);
    if (!is_finite(a) || !is_finite(b))
        return special_product(a, b);
    int negative = is_negative(a ^ b), a_exponent, b_exponent;
    a = unpack(a, &a_exponent);
    b = unpack(b, &b_exponent);
    Bits quotient = 0;
    for (int count = PRECISION + 3; count; count--, a <<= 1) {
        quotient <<= 1;
        if (a >= b) {
            a -= b;
            quotient |= 1;
        }
    }
    return pack(negative, a_exponent - b_exponent - (WIDTH - 1), quotient << (SPARE - 3) | (a != 0));
}

static Float square_root(Bits bits)
{
    if (is_not_a_number(bits))
        return from_bits(bits | QUIET);
    if (is_zero(bits) || bits == INFINITE)
        return from_bits(bits);
    if (is_negative(bits))
        return from_bits(NOT_A_NUMBER);

    /* In fixed point with UNIT for one, and with an even exponent, the operand is from 1 to 4. */
    enum { UNIT = WIDTH - 4 };
    int exponent;
    Bits rest = unpack(bits, &exponent) >> 2, root = 0, bit = ONE << UNIT;
    exponent += 2 + UNIT;
    if (exponent & 1) {
        rest <<= 1;
        exponent--;
    }
    /* `rest` is (operand - root^2) / bit. */
    for (int count = PRECISION + 2; count && rest; count--, rest <<= 1, bit >>= 1) {
        Bits growth = root << 1 | bit;
        if (rest >= growth) {
            rest -= growth;
            root |= bit;
        }
    }
    return pack(0, exponent / 2 - UNIT, root | (rest != 0));
}

/* Returns -1, 0 or 1, or `unordered` for a NaN. */
static int compare(Bits a, Bits b, int unordered)
{
    if (is_not_a_number(a) || is_not_a_number(b))
        return unordered;
    if (a == b || is_zero(a | b))
        return 0;
    return (a < b) != is_negative(a | b) ? -1 : 1;
}
