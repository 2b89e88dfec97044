/* System calls by name, with as many arguments as they take. */
#include <errno.h>
#include <isacc/size.h>

long __system_call(long number, long, long, long, long, long, long);
/* Turns the kernel's negative error number into -1 and `errno`. */
long __checked(long result);

#define CALL_WITH_SIX(number, a, b, c, d, e, f, ...) \
    __system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define CALL_NUMBER(...) CALL_WITH_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define CALL(name, ...) CALL_NUMBER(__NR_##name, ##__VA_ARGS__)
#define CHECKED(name, ...) __checked(CALL_NUMBER(__NR_##name, ##__VA_ARGS__))

/* Set once a stream holds output, so that a program without streams has no code for them. */
extern int (*__flush_at_exit)(void);
