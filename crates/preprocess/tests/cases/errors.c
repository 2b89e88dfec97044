#defin x
#define 1
#define f(a, a)
#define f(a) #b
#define f(a) a ##
#define f(a, b) a ## b
f(1) f(+, /)
#if 1 +
#elif 1.5
#elif missing(1)
#elif 1 / 0
#else
#else
#endif
#endif
#line x
#error stop here
"open
#if 1
f(1,
