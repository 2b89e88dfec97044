/* The float format of WIDTH bits, for the templates in this folder. */
#include <isacc/floats.h>

#if WIDTH == 32
typedef float Float;
typedef Unsigned32 Bits;
#define PRECISION 24
#define to_bits single_bits
#define from_bits single_from
#define pack __pack_single
#define unpack __unpack_single
#else
typedef double Float;
typedef Unsigned64 Bits;
#define PRECISION 53
#define to_bits double_bits
#define from_bits double_from
#define pack __pack_double
#define unpack __unpack_double
#endif

#define ONE ((Bits)1)
#define SPARE (WIDTH - PRECISION)
#define BIAS ((1 << (SPARE - 1)) - 1)
#define SIGN (ONE << (WIDTH - 1))
#define LEADING (ONE << (WIDTH - 2))
#define HIDDEN (ONE << (PRECISION - 1))
#define QUIET (HIDDEN >> 1)
#define INFINITE (SIGN - HIDDEN)
#define NOT_A_NUMBER (INFINITE | QUIET)

static inline int is_negative(Bits bits)
{
    return (bits & SIGN) != 0;
}

static inline int is_finite(Bits bits)
{
    return (bits & INFINITE) != INFINITE;
}

static inline int is_zero(Bits bits)
{
    return !(bits & ~SIGN);
}

static inline int is_not_a_number(Bits bits)
{
    return (bits & ~SIGN) > INFINITE;
}
