/* Decimal output by subtraction, and a loop that rotates its variables. */
#include <stdio.h>

static volatile unsigned char count = 13;

static unsigned char put_digit(unsigned char value, unsigned char weight)
{
    unsigned char digit = '0';
    for (; value >= weight; value -= weight)
        digit++;
    putchar(digit);
    return value;
}

int main(void)
{
    unsigned char previous = 0, current = 1;
    for (unsigned char left = count; left; left--) {
        put_digit(put_digit(put_digit(current, 100), 10), 1);
        putchar('\n');
        unsigned char next = (previous + current) & 0xFF;
        previous = current;
        current = next;
    }
    return 0;
}
