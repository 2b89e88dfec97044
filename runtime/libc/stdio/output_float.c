/*
 * Exact %e, %f, %g and %a.
 *
 * The number becomes a fraction of two big integers, scaled below one; multiplying by ten then yields one digit at a
 * time. A number has up to 767 significant digits, too many to keep on a small stack, so they are generated twice:
 * once to see how they round, and once to print them.
 */
#include <float.h>
#include <isacc/big.h>
#include <isacc/floats.h>

#include "output.h"

/* The power of five that scales the smallest number is the longest: 5^n has less than 7n/3 bits. */
enum { LIMBS = LIMBS_FOR((DBL_DECIMAL_DIG - DBL_MIN_10_EXP + 2) * 7 / 3 + DBL_MANT_DIG) };

/* No number has a nonzero digit further than this after the point. */
enum { MOST_DECIMALS = DBL_MANT_DIG - DBL_MIN_EXP };

/* The number is 0.d1 d2 d3... * 10^point. */
typedef struct {
    Big numerator, denominator;
    int point;
    /* After rounding: the digits still to come before only zeros follow, and whether the last of them goes up. */
    int significant, rounds_up;
    unsigned numerator_limbs[LIMBS], denominator_limbs[LIMBS];
} Decimal;

static void start_digits(Decimal *decimal, DoubleBits bits)
{
    Big *numerator = &decimal->numerator, *denominator = &decimal->denominator;
    *numerator = (Big){decimal->numerator_limbs, 0};
    *denominator = (Big){decimal->denominator_limbs, 1};
    denominator->limbs[0] = 1;
    decimal->point = 1;
    if (!bits)
        return;

    int exponent;
    DoubleBits significand = __unpack_double(bits, &exponent);
    exponent += DOUBLE_WIDTH;
    /* 3/10 is close enough to log10(2) that this is never too high. */
    decimal->point = (exponent - 2) * 3 / 10 - 2;
    for (; significand; significand <<= 4, exponent -= 4)
        __big_scale(numerator, 16, (unsigned)(significand >> (DOUBLE_WIDTH - 4)));
    __big_scale_fraction(numerator, denominator, exponent - decimal->point, -decimal->point);
    for (; __big_compare(numerator, denominator) >= 0; decimal->point++)
        __big_scale(denominator, 10, 0);
}

static int next_digit(Decimal *decimal)
{
    int digit = 0;
    __big_scale(&decimal->numerator, 10, 0);
    while (__big_take(&decimal->numerator, &decimal->denominator))
        digit++;
    return digit;
}

/* Finds how the number rounds to `count` digits, and starts its digits again. */
static void round_digits(Decimal *decimal, DoubleBits bits, int count)
{
    int digit = 0, last_nonzero = 0, last_below_nine = 0;
    for (int place = 1; place <= count && decimal->numerator.length; place++) {
        digit = next_digit(decimal);
        if (digit != 0)
            last_nonzero = place;
        if (digit != 9)
            last_below_nine = place;
    }
    __big_scale(&decimal->numerator, 2, 0);
    int rest = __big_compare(&decimal->numerator, &decimal->denominator);
    decimal->rounds_up = count >= 0 && (rest > 0 || (rest == 0 && digit & 1));
    decimal->significant = decimal->rounds_up ? last_below_nine : last_nonzero;

    start_digits(decimal, bits);
    if (decimal->rounds_up && !decimal->significant) {
        /* Nothing but nines: the carry goes into a zero in front of them. */
        __big_scale(&decimal->denominator, 10, 0);
        decimal->point++;
        decimal->significant = 1;
    }
}

static void put_digits(Output *output, Decimal *decimal, int count)
{
    for (; count > 0; count--) {
        int digit = 0;
        if (decimal->significant) {
            digit = next_digit(decimal);
            if (!--decimal->significant)
                digit += decimal->rounds_up;
        }
        __output_put(output, '0' + digit);
    }
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* The length of the point and the digits after it. */
static int fraction_length(const Output *output, int decimals)
{
    return decimals + (decimals || output->flags & FLAG_ALTERNATE);
}

static void put_point(Output *output, int decimals)
{
    if (fraction_length(output, decimals))
        __output_put(output, '.');
}

/* Spelled backwards. */
typedef struct {
    char text[6];
    int length;
} Exponent;

static void spell_exponent(Exponent *exponent, int letter, int value, int least_digits)
{
    int length = 0;
    for (unsigned rest = value < 0 ? -value : value; rest || length < least_digits; rest /= 10)
        exponent->text[length++] = '0' + rest % 10;
    exponent->text[length++] = value < 0 ? '-' : '+';
    exponent->text[length++] = letter;
    exponent->length = length;
}

static void put_exponent(Output *output, Exponent *exponent)
{
    while (exponent->length)
        __output_put(output, exponent->text[--exponent->length]);
}

/* Prints the rounded digits with the point after `whole` of them, which may be less than none. */
static void put_number(Output *output, Decimal *decimal, int sign, int whole, int decimals, Exponent *exponent)
{
    __output_open(output, sign, "", (whole > 0 ? whole : 1) + fraction_length(output, decimals) + exponent->length);
    put_digits(output, decimal, whole);
    int zeros = 0;
    if (whole <= 0) {
        __output_put(output, '0');
        zeros = smaller(-whole, decimals);
    }
    put_point(output, decimals);
    __output_repeat(output, '0', zeros);
    put_digits(output, decimal, decimals - zeros);
    put_exponent(output, exponent);
}

static void put_decimal(Output *output, DoubleBits bits, int sign, int style, int is_upper)
{
    int decimals = output->precision < 0 ? 6 : output->precision;
    if (style == 'g' && decimals)
        decimals--;
    Decimal decimal;
    start_digits(&decimal, bits);
    round_digits(&decimal, bits, (style == 'f' ? decimal.point : 1) + smaller(decimals, MOST_DECIMALS));

    int power = decimal.point - 1;
    int is_fixed = style == 'f' || (style == 'g' && power >= -4 && power <= decimals);
    int whole = is_fixed ? decimal.point : 1;
    if (style == 'g') {
        if (!(output->flags & FLAG_ALTERNATE))
            decimals = decimal.significant - 1;
        decimals = decimals >= whole ? decimals + 1 - whole : 0;
    }
    Exponent exponent;
    exponent.length = 0;
    if (!is_fixed)
        spell_exponent(&exponent, is_upper ? 'E' : 'e', power, 2);
    put_number(output, &decimal, sign, whole, decimals, &exponent);
}

/* Subnormals start with 0 and keep the least exponent, and rounding may carry the first digit up to 2. */
static void put_hexadecimal(Output *output, DoubleBits bits, int sign, int conversion)
{
    enum { POINT = DOUBLE_WIDTH - 4 };
    int biased = (int)(bits >> DOUBLE_FRACTION_BITS);
    /* The first digit goes in the highest four bits. */
    DoubleBits digits = (DoubleBits)(bits << (DOUBLE_WIDTH - DOUBLE_FRACTION_BITS)) >> 4;
    int decimals = output->precision;
    if (decimals < 0) {
        decimals = 0;
        for (DoubleBits rest = digits; rest <<= 4;)
            decimals++;
    }
    if (biased)
        digits |= (DoubleBits)1 << POINT;
    if (decimals < POINT / 4) {
        DoubleBits last = (DoubleBits)1 << (POINT - 4 * decimals);
        digits += (last >> 1) - !(digits & last);
    }

    Exponent exponent;
    spell_exponent(&exponent, conversion + ('p' - 'a'), bits ? (biased ? biased : 1) - DOUBLE_BIAS : 0, 1);
    int length = 1 + fraction_length(output, decimals) + exponent.length;
    __output_open(output, sign, conversion == 'a' ? "0x" : "0X", length);
    for (int place = 0; place <= decimals; place++, digits <<= 4) {
        __output_put(output, digit_character((int)(digits >> POINT), conversion));
        if (!place)
            put_point(output, decimals);
    }
    put_exponent(output, &exponent);
}

void __output_float(Output *output, double value, int conversion)
{
    DoubleBits bits = double_bits(value) & ~DOUBLE_SIGN;
    int sign = sign_for(output, double_bits(value) >= DOUBLE_SIGN);
    int style = conversion | ('a' - 'A'), is_upper = conversion != style;
    if (bits >= DOUBLE_INFINITY) {
        const char *name = bits == DOUBLE_INFINITY ? (is_upper ? "INF" : "inf") : (is_upper ? "NAN" : "nan");
        output->flags &= ~FLAG_ZEROS;
        __output_open(output, sign, name, 0);
    } else if (style == 'a') {
        put_hexadecimal(output, bits, sign, conversion);
    } else {
        put_decimal(output, bits, sign, style, is_upper);
    }
}
