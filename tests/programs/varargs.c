/* Variable arguments of every kind, past the registers, copied and handed on. */
#include <stdarg.h>
#include <stdio.h>

typedef struct { int x, y, z; } Triple;

static long sum(const char *kinds, va_list list)
{
    long total = 0;
    for (; *kinds; kinds++) {
        total *= 2;
        switch (*kinds) {
        case 'i': total += va_arg(list, int); break;
        case 'l': total += va_arg(list, long); break;
        case 'q': total += (long)(va_arg(list, long long) >> 32); break;
        case 'd': total += (long)va_arg(list, double); break;
        case 'p': total += *va_arg(list, const char *); break;
        case 't': total += va_arg(list, Triple).z; break;
        }
    }
    return total;
}

static void show(const char *kinds, ...)
{
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    printf("%ld %ld\n", sum(kinds, list), sum("i", again));
    va_end(again);
    va_end(list);
}

static int after_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, ...)
{
    va_list list;
    va_start(list, i);
    int last = va_arg(list, int);
    va_end(list);
    return a + b + c + d + e + f + g + h + 10 * i + 100 * last;
}

int main(void)
{
    show("i", (char)7);
    show("iiiiiiiiiiii", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, (short)-12);
    show("iqilqdptid", -1, 5LL << 32, 3, 100000L, -(9LL << 32), 2.5f, "A", (Triple){1, 2, 3}, 4, -300.0);
    printf("%d\n", after_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
    return 0;
}
