/* Bit-fields: sign extension, wrapping, and neighbours left alone. */
#include <stdio.h>

typedef struct {
    unsigned low : 3;
    signed middle : 5;
    unsigned : 0;
    unsigned wide : 13;
    _Bool flag : 1;
    signed sign : 2;
    unsigned long longer : 27;
} Fields;

static Fields global = {5, -9, 8000, 1, -2, 100000000};
static volatile int seven = 7;

static __attribute__((noinline)) void show(Fields all)
{
    printf("%d %d %d %d %d %ld\n", all.low, all.middle, all.wide, all.flag, all.sign, (long)all.longer);
}

int main(void)
{
    show(global);
    global.low += seven;
    global.middle -= seven;
    global.wide += 100 * seven;
    global.flag = seven & 8;
    global.sign++;
    global.longer <<= 1;
    show(global);

    Fields local = {.wide = seven, .flag = seven & 2};
    int stored = local.low = seven + 6;
    local.longer--;
    show(local);
    printf("%d %d\n", stored, local.low - 6 < 0);
    return 0;
}
