/* Every count of every kind of shift, as a variable, and the counts near word boundaries as constants. */
#include <stdio.h>

static volatile unsigned short_pattern = 0x9A35;
static volatile unsigned long long_pattern = 0x9A35C6E1;
static volatile unsigned long long wide_pattern = 0x9A35C6E10F72B48D;
static unsigned long sum;

static void note(unsigned long long value)
{
    sum = ((sum << 3 | sum >> 29) ^ (unsigned long)value) + (unsigned long)(value >> 32 & 0xFFFFFFFF);
    sum &= 0xFFFFFFFF;
}

static void report(const char *name)
{
    printf("%s %08lx\n", name, sum);
    sum = 0;
}

#define SHORT(count) (note(a << (count) & 0xFFFF), note(a >> (count)), note(-(int)(a >> 1) >> (count)))
#define LONG(count) (note(b << (count) & 0xFFFFFFFF), note(b >> (count)), note(-(long)(b >> 1) >> (count)))
#define WIDE(count) (note(c << (count)), note(c >> (count)), note(-(long long)(c >> 1) >> (count)))

int main(void)
{
    unsigned a = short_pattern;
    unsigned long b = long_pattern;
    unsigned long long c = wide_pattern;
    for (volatile int count = 0; count < 16; count++)
        SHORT(count);
    report("int");
    for (volatile int count = 0; count < 32; count++)
        LONG(count);
    report("long");
    for (volatile int count = 0; count < 64; count++)
        WIDE(count);
    report("long long");

    SHORT(1), SHORT(7), SHORT(8), SHORT(15);
    LONG(1), LONG(15), LONG(16), LONG(17), LONG(24), LONG(31);
    WIDE(1), WIDE(23), WIDE(31), WIDE(32), WIDE(33), WIDE(48), WIDE(63);
    report("constants");
    return 0;
}
