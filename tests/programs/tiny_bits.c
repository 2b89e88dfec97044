/* Logic, shifts both ways, and a signed comparison, on bytes. */
#include <stdio.h>

static volatile unsigned char seed = 0xA5;
static volatile signed char below_zero = -3;

static void put_binary(unsigned char value)
{
    for (unsigned char bit = 0x80; bit; bit >>= 1)
        putchar(value & bit ? '1' : '0');
    putchar('\n');
}

int main(void)
{
    unsigned char state = seed;
    for (signed char round = below_zero; round < 3; round++) {
        state = state & 0x80 ? (state << 1 ^ 0x1D) & 0xFF : state << 1 | 1;
        put_binary(state);
    }
    put_binary(~state & 0x3C);
    put_binary(state >> 3);
    put_binary(below_zero >> 1 & 0xFF);
    return 0;
}
