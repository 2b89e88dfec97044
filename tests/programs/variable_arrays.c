/* Variable-length arrays and alloca: sizes, two dimensions, and space that a loop gives back. */
#include <alloca.h>
#include <stdio.h>

static volatile int three = 3;

static int trace(int size, int matrix[size][size])
{
    int sum = 0;
    for (int index = 0; index < size; index++)
        sum += matrix[index][index];
    return sum;
}

static __attribute__((noinline)) int weigh(int a, int b, int c, int d, int e, int f, int g, int h, int i, const char *j)
{
    return a + b + c + d + e + f + g + h + 2 * i + *j;
}

int main(void)
{
    int size = three + 2, matrix[size][size];
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++)
            matrix[row][column] = 10 * row + column;
    }
    char *kept = alloca(three);
    kept[0] = 'o', kept[1] = 'k', kept[2] = 0;

    /* Together these would not fit in 64 KiB. */
    long total = 0;
    for (int round = 0; round < 400; round++) {
        char scratch[200 + round % size];
        scratch[sizeof scratch - 1] = round & 63;
        total += weigh(1, 2, 3, 4, 5, 6, 7, 8, round, &scratch[sizeof scratch - 1]);
    }
    printf("%d %d %ld %s\n", trace(size, matrix), (int)(sizeof matrix / sizeof **matrix), total, kept);
    return 0;
}
