int printf(const char *, ...), sscanf(const char *, const char *, ...);
int important(void) __attribute__((warn_unused_result));
int ancient __attribute__((deprecated));
int strange __attribute__((sparkly)); // warning: unknown attribute
static int idle(void) { return 0; } // warning: defined but never used
static inline int helper(void) { return 0; }
untyped; // warning: no type is given
int excess[1] = {1, 2}; // warning: too many initializers
char cramped[2] = "abc"; // warning: too long
enum state { ON, OFF };
#pragma whatever // warning: pragma is ignored

int *escape(int unused) // warning: unused parameter
{
    int local = 0;
    return &local; // warning: no longer exists
}

int falls(int n)
{
    if (n) return 1;
} // warning: without returning

int spins(void) { for (;;) {} }

void suspicious(int n, unsigned u, const char *text, enum state state, int list[4])
{
    int never; // warning: never used
    int stored; // warning: set but never read
    int unset, later, array[2], *pointer;
    char *mutable, small;
    stored = unset; // warning: read before it is set
    for (int i = 0; i < 2; i++) { if (i) n += later; later = i; }
    n == 1; // warning: computed but not used
    n; // warning: no effect
    (void)n;
    if (n = 1) n++; // warning: this condition assigns
    if ((n = 1)) n++;
    if (n); // warning: whole body
    if (falls) n++; // warning: never null
    if (n & 1 == 0) n++; // warning: `==` is applied before `&`
    if (!n == 2) n++; // warning: only to the left side
    if (n < u) n++; // warning: signed integer with an unsigned
    if (u < 0) n++; // warning: decides this comparison
    n = 1 << 40; // warning: only 32 bits
    n = sizeof(int) > 4 ? 1 << 40 : 0;
    n /= 0; // warning: division by zero
    n = 2147483647 + 1; // warning: overflows `int`
    small = 300; // warning: 300 becomes 44
    array[2] = small; // warning: index 2 is outside
    pointer = &array[2];
    pointer = n; // warning: pointer from an integer
    pointer = &state == 0 ? 0 : &mutable; // warning: incompatible pointer
    mutable = text; // warning: discards a qualifier
    n = sizeof list; // warning: array parameter is a pointer
    important(); // warning: should be used
    n = ancient; // warning: deprecated
    undeclared(pointer); // warning: without a declaration
    printf("%d %s %*.2f %zu %% %p %hhx\n", n, text, n, 1.f, sizeof n, pointer, small);
    printf("%ld", n); // warning: `%ld` expects `long`, not `int`
    printf("%d"); // warning: no argument is left
    printf("", n); // warning: no conversion
    sscanf(text, "%*d %[^]x] %d", mutable, n); // warning: expects `int *`
    switch (state) { case ON:; } // warning: no case for `OFF`
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-value"
    n;
#pragma GCC diagnostic pop
spare: // warning: label `spare` is never used
    return n; // warning: returns `void`
}
