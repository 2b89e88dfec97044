/* `long`, with carries across every 8-bit and 16-bit boundary. */
#include <stdio.h>

static volatile long values[] = {0, 1, -1, 255, 65535, 65536, -65536, 16777215, 123456789, -987654321};
enum { COUNT = sizeof values / sizeof *values };

static unsigned long mix(unsigned long sum, unsigned long value)
{
    return ((sum << 5 | sum >> 27) + value) & 0xFFFFFFFF;
}

int main(void)
{
    for (int left = 0; left < COUNT; left++) {
        unsigned long sums = 0, products = 0, quotients = 0;
        for (int right = 0; right < COUNT; right++) {
            long a = values[left], b = values[right];
            sums = mix(mix(mix(sums, a + b), a - b), (a & b) ^ (~a | -b));
            products = mix(products, (unsigned long)a * b);
            if (b)
                quotients = mix(mix(quotients, a / b), a % b);
        }
        printf("%10ld %08lx %08lx %08lx\n", values[left], sums, products, quotients);
    }
    return 0;
}
