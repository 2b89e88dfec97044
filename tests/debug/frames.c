/* Frames of many shapes. Each function is called from `main`, directly or through `relay`. */
#include <stdarg.h>

#define APART __attribute__((noinline))

volatile char sink;

APART int leaf(int x) { return x + sink; }
APART int relay(int (*function)(int), int x) { return function(x) + 1; }
APART int early(int x) { return x ? leaf(x) + leaf(x + 1) + x : 0; }

APART int large(int x)
{
    volatile char buffer[sizeof(void *) > 2 ? 5000 : 300];
    buffer[x] = x;
    return leaf(buffer[x]) + 1;
}

APART int growing(int x)
{
    volatile char buffer[x + 1];
    for (int i = 0; i <= x; i++)
        buffer[i] = leaf(i);
    return buffer[x];
}

APART int table(int x)
{
    switch (x) {
    case 0: return leaf(1) + 2;
    case 1: sink = 4; break;
    case 2: sink ^= 9; break;
    case 3: return leaf(5) - 6;
    case 4: sink += 7; break;
    case 5: sink = leaf(8); break;
    }
    return 1;
}

APART int variadic(int count, ...)
{
    va_list list;
    va_start(list, count);
    int sum = 0;
    while (count--)
        sum += leaf(va_arg(list, int));
    va_end(list);
    return sum;
}

int main(void)
{
    sink = relay(early, sink) + relay(early, sink + 1) + large(sink & 1) + growing(2 + (sink & 1));
    for (volatile int i = 0; i < 7; i++)
        sink = relay(table, i);
    sink = variadic(9, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    return 0;
}
