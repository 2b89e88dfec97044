/* `float` arithmetic to the last bit: rounding, subnormals, infinities, NaN and conversions. */
#include <float.h>
#include <stdio.h>

static volatile float one = 1, three = 3, least = FLT_TRUE_MIN, greatest = FLT_MAX;

/* Prints a number exactly, as a 24-bit integer and a power of two. */
static void show(float value)
{
    int exponent = 0;
    for (; value < 0x1p23f && value > -0x1p23f; exponent--)
        value *= 2;
    for (; value >= 0x1p24f || value <= -0x1p24f; exponent++)
        value /= 2;
    printf("%ld * 2^%d\n", (long)value, exponent);
}

int main(void)
{
    float third = one / three, harmonic = 0;
    for (int term = 1; term <= 20; term++)
        harmonic += one / term;
    show(third);
    show(third * third - one);
    show(harmonic);
    show(one + FLT_EPSILON / 2);
    show(one + FLT_EPSILON * 1.5f);
    show(least * three / 2);
    show(-greatest / three);
    show((float)(16777217L * (long)three));
    show((float)(0xFFFFFFFFFFFFFFFFULL / (unsigned)three));

    float infinity = greatest * three, invalid = infinity - infinity, zero = one - one;
    printf("%d %d %d\n", infinity > greatest, one / -zero == -infinity, zero == -zero);
    printf("%d %d %d %d\n", invalid == invalid, invalid != invalid, invalid < one, invalid >= one);
    printf("%d %u %lu %lld\n", (int)(-three * 2.5f), (unsigned)(three * 2e4f), (unsigned long)(three * 1e9f),
           (long long)(three * -0x1p40f));
    return 0;
}
