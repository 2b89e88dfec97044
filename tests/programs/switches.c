/* Dense, sparse and wide switches, falling through, and jumping into a loop. */
#include <stdio.h>

static volatile int zero;

static int dense(int value)
{
    int result = 0;
    switch (value) {
    case -2: result += 1; /* fall through */
    case -1: result += 2; break;
    case 0: return 40;
    case 1: case 2: result = value * 7; break;
    default: result = 90; /* fall through */
    case 4: result += 5; break;
    case 5: result = dense(value - 4) + 1; break;
    case 6: result = -6; break;
    }
    return result;
}

static char sparse(long value)
{
    switch (value) {
    case -2147483647L: return 'a';
    case -1000: return 'b';
    case 3: return 'c';
    case 65539L: return 'd';
    case 1000000L: return 'e';
    default: return '-';
    }
}

static void stars(int count)
{
    switch (count % 3) {
    case 0: do { putchar('*'); /* fall through */
    case 2: putchar('+'); /* fall through */
    case 1: putchar('.');
        } while ((count -= 3) > 0);
    }
    putchar('\n');
}

int main(void)
{
    static const long probes[] = {3, 65539, 131075, -1000, 64536, 1000000, -2147483647, 0};
    for (int value = zero - 3; value < 8; value++)
        printf("%d,", dense(value));
    for (int index = zero; index < 8; index++)
        putchar(sparse(probes[index]));
    putchar('\n');
    for (int count = zero + 5; count < 8; count++)
        stars(count);
    return 0;
}
