/* Deep, branching, mutual and tail recursion. */
#include <stdio.h>

static volatile int two = 2;

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int ackermann(int m, int n) { return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1); }
static int divisor(int a, int b) { return b ? divisor(b, a % b) : a; }
static int is_odd(int n);
static int is_even(int n) { return !n || is_odd(n - 1); }
static int is_odd(int n) { return n && is_even(n - 1); }

/* Each frame's variable must keep its own address. */
static int chain(int depth, const int *above)
{
    int here = *above + depth;
    return depth ? chain(depth - 1, &here) - *above + here : here;
}

int main(void)
{
    int start = two;
    printf("%d %d %d\n", fibonacci(two * 8), ackermann(two, 9), divisor(1071 * two, 462));
    printf("%d %d %d\n", is_even(50 * two), is_odd(50 * two), chain(20, &start));
    return 0;
}
