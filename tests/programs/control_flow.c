/* Short circuits, nested loops, and jumps that make a loop with two entries. */
#include <stdio.h>

static volatile int limit = 6;

static int noted(char name, int value)
{
    putchar(name);
    return value;
}

static int tangled(int value)
{
    int steps = 0;
    if (value & 1)
        goto odd;
even:
    value /= 2;
    steps++;
    if (!(value & 1))
        goto even;
odd:
    if (value == 1)
        return steps;
    value = 3 * value + 1;
    steps++;
    goto even;
}

int main(void)
{
    for (int bits = 0; bits < limit + 2; bits++) {
        int result = (noted('a', bits & 1) && noted('b', bits & 2)) || !noted('c', bits & 4) ? noted('d', 1) : 0;
        printf("%d;", result);
    }
    int total = 0;
    for (int row = 0;; row++) {
        int column = 0;
        do {
            if ((row + column) % 3 == 0)
                continue;
            if (column > row)
                break;
            if (row == limit)
                goto done;
            total += row * column;
        } while (++column < limit);
    }
done:
    printf("\n%d %d %d\n", total, tangled(limit), tangled(limit + 21));
    return 0;
}
