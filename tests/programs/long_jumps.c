/* longjmp out of nested calls, to either of two buffers, and the variables of the callers afterwards. */
#include <setjmp.h>
#include <stdio.h>

static jmp_buf outer, inner;
static volatile int three = 3;

static int descend(int depth, jmp_buf target, int value)
{
    volatile int padding[4] = {depth};
    if (!depth)
        longjmp(target, value);
    return depth < 0 ? 0 : descend(depth - 1, target, value) + padding[0];
}

static __attribute__((noinline)) int attempt(void)
{
    volatile int tries = 0;
    switch (setjmp(outer)) {
    case 0:
        if (setjmp(inner))
            printf("inner %d\n", tries);
        if (++tries < 3)
            descend(tries, inner, 5);
        descend(4, outer, 0);
        break;
    case 1:
        puts("zero became one");
        descend(2, outer, 7);
        break;
    case 7:
        return tries;
    }
    return -1;
}

int main(void)
{
    int a = three * 2, b = three * 5, c = three - 9, d = three << 4;
    int tries = attempt();
    printf("%d %d %d %d %d\n", tries, a, b, c, d);
    return 0;
}
