/* Small functions on integers. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* These need not detect overflow, so each computes in its own type, at a fraction of the size of strtol. */
#define RETURN_DECIMAL(Unsigned, text)                                            \
    while (isspace((unsigned char)*text))                                         \
        text++;                                                                   \
    int negative = *text == '-';                                                  \
    Unsigned value = 0;                                                           \
    for (text += negative || *text == '+'; isdigit((unsigned char)*text); text++) \
        value = value * 10 + (*text - '0');                                       \
    return negative ? -value : value

int atoi(const char *text) { RETURN_DECIMAL(unsigned, text); }
long atol(const char *text) { RETURN_DECIMAL(unsigned long, text); }
long long atoll(const char *text) { RETURN_DECIMAL(unsigned long long, text); }

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }
intmax_t imaxabs(intmax_t value) { return value < 0 ? -value : value; }

div_t div(int a, int b) { return (div_t){a / b, a % b}; }
ldiv_t ldiv(long a, long b) { return (ldiv_t){a / b, a % b}; }
lldiv_t lldiv(long long a, long long b) { return (lldiv_t){a / b, a % b}; }
imaxdiv_t imaxdiv(intmax_t a, intmax_t b) { return (imaxdiv_t){a / b, a % b}; }

int ffs(int value) { return value ? __builtin_ctz(value) + 1 : 0; }
