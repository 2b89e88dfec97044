/* x * y + z with one rounding, in integers twice as wide as a double. */
#include "pair.h"

typedef struct {
    DoubleBits high, low;
    int exponent, negative;
} Wide;

static void add_to(Wide *sum, DoubleBits high, DoubleBits low)
{
    sum->low += low;
    sum->high += high + (sum->low < low);
}

static void double_up(Wide *number)
{
    add_to(number, number->high, number->low);
    number->exponent--;
}

static void negate(Wide *number)
{
    number->low = -number->low;
    number->high = -number->high - (number->low != 0);
}

/* Shifts right up to `exponent`, keeping a sticky bit. */
static void align(Wide *number, int exponent)
{
    for (; number->exponent < exponent && (number->high || number->low > 1); number->exponent++) {
        number->low = number->high << (DOUBLE_WIDTH - 1) | number->low >> 1 | (number->low & 1);
        number->high >>= 1;
    }
    if (number->exponent < exponent)
        number->exponent = exponent;
}

static Wide exact_product(double x, double y)
{
    int x_exponent, y_exponent;
    DoubleBits a = __unpack_double(double_bits(x), &x_exponent), b = __unpack_double(double_bits(y), &y_exponent);
    Wide product = {.negative = !signbit(x) != !signbit(y)};
    for (DoubleBits bit = DOUBLE_SIGN; bit; bit >>= 1) {
        double_up(&product);
        add_to(&product, 0, b & bit ? a : 0);
    }
    product.exponent = x_exponent + y_exponent;
    return product;
}

double fma(double x, double y, double z)
{
    if (!isfinite(x) || !isfinite(y) || x == 0 || y == 0)
        return x * y + z;
    if (!isfinite(z) || z == 0)
        return z == 0 ? x * y : z;

    Wide sum = exact_product(x, y), addend = exact_product(z, 1);
    align(&sum, addend.exponent);
    align(&addend, sum.exponent);
    if (sum.negative != addend.negative)
        negate(&addend);
    add_to(&sum, addend.high, addend.low);
    if (sum.high & DOUBLE_SIGN) {
        negate(&sum);
        sum.negative = !sum.negative;
    }
    if (!sum.high && !sum.low)
        return 0;
    while (!(sum.high & DOUBLE_SIGN))
        double_up(&sum);
    return __pack_double(sum.negative, sum.exponent + DOUBLE_WIDTH, sum.high | (sum.low != 0));
}

float fmaf(float x, float y, float z)
{
#if DOUBLE_WIDTH == 32
    return fma(x, y, z);
#else
    /* The product is exact. Rounding the sum to its odd neighbour makes the second rounding, to float, harmless. */
    Pair sum = __exact_sum((double)x * y, z);
    DoubleBits bits = double_bits(sum.high);
    if (isfinite(sum.high) && sum.low != 0)
        bits = (bits - ((sum.low < 0) != (sum.high < 0))) | 1;
    return double_from(bits);
#endif
}
