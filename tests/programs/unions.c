/* Tagged unions, and reading one member through another where every layout agrees. */
#include <stdio.h>

typedef struct {
    enum { NUMBER, TEXT, PAIR } kind;
    union {
        long number;
        const char *text;
        struct { short first, second; };
    };
} Value;

static Value values[] = {{NUMBER, {-123456}}, {TEXT, .text = "words"}, {PAIR, .first = 3, .second = -4}};
static volatile int minus_one = -1;

int main(void)
{
    for (int round = 0; round < 2; round++) {
        for (Value *value = values; value < values + 3; value++) {
            if (value->kind == NUMBER)
                printf("%ld\n", value->number);
            else if (value->kind == TEXT)
                puts(value->text);
            else
                printf("%d,%d\n", value->first, value->second);
        }
        values[0] = values[2];
        values[2] = (Value){NUMBER, {70000L * minus_one}};
    }

    union { int value; unsigned bits; unsigned char units[sizeof(int)]; } both = {minus_one};
    printf("%d\n", both.bits == ~0u);
    both.value = -minus_one;
    int ones = 0;
    for (unsigned index = 0; index < sizeof both; index++)
        ones += both.units[index];
    printf("%d\n", ones);
    return 0;
}
