#include "check.h"

struct pair { long a, b; };

static long sum(__builtin_va_list list)
{
    long total = __builtin_va_arg(list, int);
    total += __builtin_va_arg(list, double);
    total += __builtin_va_arg(list, struct pair).b;
    return total + __builtin_va_arg(list, long long);
}

static struct pair twice(int first, ...)
{
    __builtin_va_list list, copy;
    __builtin_va_start(list, first);
    __builtin_va_copy(copy, list);
    struct pair result = {sum(list), first + sum(copy)};
    __builtin_va_end(list);
    return result;
}

old(c, f, p) char c; float f; int *p; { return c + f + *p; }
int prototyped(char);
int prototyped(c) char c; { return c; }
static int (*choose(int which))(char) { return which ? prototyped : 0; }
int other_name(char) __attribute__((alias("prototyped")));
extern int absent(void) __attribute__((weak));
int renamed(char) __asm__("prototyped");
static int counter(void) { static int count = 5; return count++; }

static int trace(int n, int m[n][n])
{
    int total = 0;
    for (int i = 0; i < n; i++) total += m[i][i];
    return total + (sizeof *m != n * sizeof(int));
}

int main(void)
{
    struct pair p = twice(100, (char)1, 2.f, (struct pair){0, 3}, 4LL);
    CHECK(p.a == 10 && p.b == 110);
    int three = 3;
    CHECK(old(1, 2.5f, &three) == 6 && (**choose(1))(4) == 4 && later(2) == 3);
    CHECK(other_name(1) == 1 && renamed(2) == 2 && !absent && counter() + counter() == 11);

    int n = 3;
    typedef int row[n++];
    row m[3];
    for (int i = 0; i < 9; i++) m[i / 3][i % 3] = i;
    CHECK(n == 4 && sizeof(row) == 3 * sizeof(int) && trace(3, m) == 12 && &m[2] - m == 2);
    CHECK(sizeof(char[n++]) == 4 && n == 5 && (*((int(*)[n])m + 1))[0] == 5);
    CHECK(sizeof *(int(*)[n + 1]){0} == 6 * sizeof(int));
    void *before = __builtin_stack_pointer();
    for (int i = 1; i < 10; i++) {
        char scratch[i];
        scratch[i - 1] = 0;
        if (i & 1) continue;
        if (i == 8) goto out;
    }
out:
    CHECK(before == __builtin_stack_pointer());
    __auto_type space = (typeof(n) *)__builtin_alloca(2 * sizeof n);
    CHECK((space[1] = 2) == 2);
}

int later(int x) { return x + 1; }
