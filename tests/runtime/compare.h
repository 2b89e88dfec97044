/* What the comparisons with the host share. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Declares the runtime's version of one of the host's functions. */
#define GUEST(name) extern __typeof__(name) guest_##name

/* Counts a failure, and shows the first few. */
#define CHECK(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))
void fail(const char *format, ...);

uint64_t random_bits(void);
unsigned random_below(unsigned bound);
/* Any bit pattern, but often one with long runs of ones or zeros, or at the edge of the range. */
double random_double(void);
float random_single(void);

/* Equal in every bit, or both NaN. */
int same(double a, double b);

void compare_floats(long cases);
void compare_text(long cases);
void compare_math(long cases);
void compare_memory(long cases);
