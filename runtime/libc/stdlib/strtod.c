/*
 * Text to floats, correctly rounded. The digits and the power of ten make a fraction of two big integers, and long
 * division gives the significand and a sticky bit. No floating-point operation takes part.
 */
#include <errno.h>
#include <float.h>
#include <isacc/big.h>
#include <isacc/floats.h>
#include <isacc/reader.h>

enum {
    /* No point halfway between two doubles has more significant digits, so later ones only count as nonzero. */
    MOST_DIGITS = DBL_MANT_DIG - DBL_MIN_EXP + DBL_MIN_10_EXP + 4,
    MOST_HEXADECIMAL_DIGITS = DOUBLE_WIDTH / 4 + 1,
    LIMBS = LIMBS_FOR(MOST_DIGITS * 10 / 3),
    /* A power of two that is out of range whatever it multiplies. */
    FAR_EXPONENT = 8 * DBL_MAX_EXP,
};

/* The value is significand * 2^exponent, ready to be packed. */
typedef struct {
    int negative, is_number, exponent;
    /* Whether the text spells a finite number other than zero. */
    int has_range;
    DoubleBits significand;
} Parsed;

/* The value is digits * base^scale, and a little more if `inexact`. */
typedef struct {
    Big digits;
    int count, inexact;
    long scale;
} Mantissa;

static int take_word(Reader *reader, const char *word)
{
    for (; *word; word++) {
        if (!__reader_take(reader, *word))
            return 0;
    }
    reader->accepted = reader->consumed;
    return 1;
}

/* Reads "inf", "infinity", "nan" or "nan(...)". */
static void read_name(Reader *reader, Parsed *parsed)
{
    size_t start = reader->consumed;
    if (take_word(reader, "inf")) {
        take_word(reader, "inity");
        parsed->significand = DOUBLE_SIGN;
        parsed->exponent = FAR_EXPONENT;
    } else if (reader->consumed == start && take_word(reader, "nan")) {
        parsed->is_number = 0;
        if (__reader_take(reader, '(')) {
            while (__reader_digit(reader, 36) >= 0 || __reader_take(reader, '_')) {}
            take_word(reader, ")");
        }
    } else {
        parsed->negative = 0;
    }
}

/* Returns whether there was a digit, counting one before this call if `has_digit`. */
static int read_mantissa(Reader *reader, Mantissa *mantissa, int base, int has_digit)
{
    for (int after_point = 0;;) {
        int digit = __reader_digit(reader, base);
        if (digit < 0) {
            if (after_point || !__reader_take(reader, '.'))
                return has_digit;
            after_point = 1;
        } else if (mantissa->count < (base == 10 ? MOST_DIGITS : MOST_HEXADECIMAL_DIGITS)) {
            __big_scale(&mantissa->digits, base, digit);
            mantissa->count += mantissa->digits.length != 0;
            mantissa->scale -= after_point;
            has_digit = 1;
        } else {
            mantissa->inexact |= digit != 0;
            mantissa->scale += !after_point;
        }
        if (has_digit)
            reader->accepted = reader->consumed;
    }
}

static long read_exponent(Reader *reader, int letter)
{
    if (!__reader_take(reader, letter))
        return 0;
    int negative = __reader_sign(reader);
    long value = 0;
    for (int digit; (digit = __reader_digit(reader, 10)) >= 0; reader->accepted = reader->consumed) {
        if (value < 100000000)
            value = value * 10 + digit;
    }
    return negative ? -value : value;
}

static int clamp(long value, int least, int greatest)
{
    return value < least ? least : value > greatest ? greatest : (int)value;
}

/* Computes the mantissa's digits * 2^twos * 5^fives. */
static void divide_out(Parsed *parsed, Mantissa *mantissa, int twos, int fives)
{
    unsigned limbs[LIMBS];
    Big *numerator = &mantissa->digits, denominator = {limbs, 1};
    limbs[0] = 1;
    __big_scale_fraction(numerator, &denominator, 0, fives);
    /* With one limb less than the denominator, the numerator is just below it. */
    int lift = (denominator.length - 1 - numerator->length) * LIMB_BITS;
    __big_scale_fraction(numerator, &denominator, lift, 0);

    DoubleBits significand = 0;
    for (twos -= lift; significand < DOUBLE_SIGN >> 1; twos--) {
        __big_scale(numerator, 2, 0);
        significand = significand << 1 | __big_take(numerator, &denominator);
    }
    parsed->significand = significand | (mantissa->inexact || numerator->length);
    parsed->exponent = twos;
    parsed->has_range = 1;
}

static void read_number(Reader *reader, Parsed *parsed)
{
    *parsed = (Parsed){.negative = __reader_sign(reader), .is_number = 1};
    size_t start = reader->consumed;
    int has_zero = take_word(reader, "0"), is_hexadecimal = has_zero && __reader_take(reader, 'x');
    unsigned limbs[LIMBS];
    Mantissa mantissa = {.digits = {limbs, 0}};
    if (!read_mantissa(reader, &mantissa, is_hexadecimal ? 16 : 10, has_zero && !is_hexadecimal)) {
        if (reader->consumed == start)
            read_name(reader, parsed);
        else if (!has_zero)
            parsed->negative = 0;
        return;
    }

    long exponent = read_exponent(reader, is_hexadecimal ? 'p' : 'e');
    if (!mantissa.count)
        return;
    if (is_hexadecimal) {
        divide_out(parsed, &mantissa, clamp(exponent + 4 * mantissa.scale, -FAR_EXPONENT, FAR_EXPONENT), 0);
    } else {
        /* Past these magnitudes the result is zero or infinite anyway. */
        int least = DBL_MIN_10_EXP - DBL_DECIMAL_DIG - 1, greatest = DBL_MAX_10_EXP + 2;
        int tens = clamp(exponent + mantissa.scale + mantissa.count, least, greatest) - mantissa.count;
        divide_out(parsed, &mantissa, tens, tens);
    }
}

double __read_double(Reader *reader)
{
    Parsed parsed;
    read_number(reader, &parsed);
    if (!parsed.is_number)
        return parsed.negative ? -__builtin_nan("") : __builtin_nan("");
    double value = __pack_double(parsed.negative, parsed.exponent, parsed.significand);
    DoubleBits exponent = double_bits(value) & DOUBLE_INFINITY;
    if (parsed.has_range && (!exponent || exponent == DOUBLE_INFINITY))
        errno = ERANGE;
    return value;
}

float __read_single(Reader *reader)
{
    Parsed parsed;
    read_number(reader, &parsed);
    if (!parsed.is_number)
        return parsed.negative ? -__builtin_nanf("") : __builtin_nanf("");
    float value = pack_narrowed(parsed.negative, parsed.exponent, parsed.significand);
    Unsigned32 exponent = single_bits(value) & SINGLE_INFINITY;
    if (parsed.has_range && (!exponent || exponent == SINGLE_INFINITY))
        errno = ERANGE;
    return value;
}

float strtof(const char *text, char **end)
{
    Reader reader;
    start_number(&reader, text);
    float value = __read_single(&reader);
    finish_number(&reader, end);
    return value;
}

double strtod(const char *text, char **end)
{
    Reader reader;
    start_number(&reader, text);
    double value = __read_double(&reader);
    finish_number(&reader, end);
    return value;
}

long double strtold(const char *text, char **end) { return strtod(text, end); }
double atof(const char *text) { return strtod(text, NULL); }
