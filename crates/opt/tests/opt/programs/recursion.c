/* Tail calls, accumulators, and parameters that are constant or dead. */
void emit(long long);
volatile int six = 6;

static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
static long factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int mixed(int n) { return n == 0 ? 1 : n & 1 ? 2 * mixed(n - 1) : 3 + mixed(n - 1); }
static int odd(int n);
static int even(int n) { return n == 0 || odd(n - 1); }
static int odd(int n) { return n != 0 && even(n - 1); }

/* Each level needs a frame of its own. */
static int chain(int n, int *outer)
{
    int own = n;
    return n ? chain(n - 1, &own) + (outer ? *outer : 0) : *outer;
}

static int walk(int depth, int unused, int scale, int last)
{
    if (depth == 0)
        return last;
    walk(depth - 1, unused, scale, last + 1);
    emit(depth * scale + last);
    walk(depth - 1, unused, scale, last);
    return 0;
}

int main(void)
{
    emit(gcd(six * 7, 18));
    emit(factorial(six));
    emit(fibonacci(six * 2));
    emit(mixed(six));
    emit(even(six + 1));
    emit(chain(six, 0));
    walk(3, six, 5, six);
    return 0;
}
