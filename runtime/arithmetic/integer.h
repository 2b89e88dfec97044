/*
 * The integer helpers for one width, BITS. They compute in _BitInt types, which are never promoted: promotion to `int`
 * could turn a narrower operation back into a call to the helper that contains it.
 */
#include <isacc/exact.h>

typedef unsigned _BitInt(BITS) Unsigned;
typedef _BitInt(BITS) Signed;
typedef unsigned _BitInt(__ISACC_WORD_BITS__) Digit;

#define WORD_BITS __ISACC_WORD_BITS__
#define INLINE static inline __attribute__((always_inline))

/* Unrolled code pays off where shifts are cheap and an operation takes one or two instructions. */
#if defined __ISACC_HAS_BARREL_SHIFT__ && !defined __OPTIMIZE_SIZE__ && BITS <= 2 * WORD_BITS
#define UNROLLED 1
#else
#define UNROLLED 0
#endif

#include "count.h"
#include "divide.h"
#include "multiply.h"
#include "shift.h"
