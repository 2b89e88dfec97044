#include <assert.h>

volatile int limit = 3;

static void check(int depth)
{
    assert(depth < limit);
}

__attribute__((noinline)) int descend(int depth)
{
    check(depth);
    return limit / descend(depth + 1);
}

int main(void)
{
    return descend(0) + 1;
}
