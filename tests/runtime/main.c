/* Seeded inputs, and the count of failures. */
#include <stdarg.h>

#include "compare.h"

static long failures, failures_shown;

void fail(const char *format, ...)
{
    failures++;
    if (failures_shown++ >= 20)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

uint64_t random_bits(void)
{
    static uint64_t state = 0x243F6A8885A308D3;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

unsigned random_below(unsigned bound)
{
    return (random_bits() >> 20) % bound;
}

static uint64_t random_pattern(int exponent_bits, int fraction_bits)
{
    uint64_t fraction = random_bits(), top = (1 << exponent_bits) - 1, exponent = random_below(top + 1);
    switch (random_below(6)) {
    case 0: fraction <<= random_below(64); break;
    case 1: fraction = ~(fraction >> random_below(64)); break;
    case 2: fraction = (fraction >> 63) << random_below(64); break;
    }
    switch (random_below(8)) {
    case 0: exponent = random_below(3); break;
    case 1: exponent = top - random_below(3); break;
    case 2: case 3: exponent = top / 2 - 2 + random_below(5); break;
    case 4: case 5: exponent = top / 2 - 40 + random_below(110); break;
    }
    return (random_below(2) * (top + 1) + exponent) << fraction_bits | (fraction & ((1ULL << fraction_bits) - 1));
}

double random_double(void)
{
    return (union { uint64_t bits; double value; }){random_pattern(11, 52)}.value;
}

float random_single(void)
{
    return (union { uint32_t bits; float value; }){random_pattern(8, 23)}.value;
}

int same(double a, double b)
{
    return isnan(a) ? isnan(b) : !memcmp(&a, &b, sizeof a);
}

int main(int count, char **arguments)
{
    void (*const comparisons[])(long) = {compare_floats, compare_text, compare_math, compare_memory};
    for (size_t index = 0; count == 2 && index < sizeof comparisons / sizeof *comparisons; index++) {
        failures_shown = 0;
        comparisons[index](atol(arguments[1]));
    }
    printf("%ld failures\n", failures);
    return failures || count != 2;
}
