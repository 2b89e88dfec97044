/* memmove, memcpy and memset at every alignment and overlap, against plain loops. */
#include <stdio.h>
#include <string.h>

enum { SIZE = 48 };

static _Alignas(long) char actual[SIZE], pattern[SIZE];
static volatile char expected[SIZE];
static int wrong;

static void check_and_reset(void)
{
    for (int index = 0; index < SIZE; index++) {
        wrong += actual[index] != expected[index];
        actual[index] = expected[index] = pattern[index] = index + 1;
    }
}

int main(void)
{
    static const unsigned char sizes[] = {0, 1, 7, 8, 37};
    check_and_reset();
    for (int choice = 0; choice < 5; choice++) {
        int size = sizes[choice];
        for (int to = 0; to <= 4; to++) {
            for (int from = 0; from <= 4; from++) {
                for (int index = 0; index < size; index++)
                    expected[to + index] = pattern[from + index];
                memmove(actual + to, actual + from, size);
                wrong += memcmp(actual + to, pattern + from, size) != 0;
                memset(actual + to, 'x', size);
                for (int index = 0; index < size; index++)
                    wrong += actual[to + index] != 'x';
                memcpy(actual + to, pattern + from, size);
                check_and_reset();
            }
        }
    }
    printf("%d wrong\n", wrong);
    return 0;
}
