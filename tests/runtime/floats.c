/* Soft floats against the host's hardware, bit for bit. */
#include "compare.h"

#define OPERATION(Float, name, operator)       \
    extern Float guest___##name(Float, Float); \
    CHECK(same(guest___##name(a, b), a operator b), #name " %a %a", a, b);

#define COMPARISON(Float, name, operator)    \
    extern int guest___##name(Float, Float); \
    CHECK((guest___##name(a, b) operator 0) == (a operator b), #name " %a %a", a, b);

#define CONVERSIONS(Float, Integer, from, to, least, beyond)                                          \
    extern Float guest___##from(Integer);                                                             \
    extern Integer guest___##to(Float);                                                               \
    CHECK(same(guest___##from(integer), (Float)(Integer)integer), #from " %llx", (long long)integer); \
    CHECK(!(a >= least && a < beyond) || guest___##to(a) == (Integer)a, #to " %a", a);

#define EVERYTHING(Float, mode)                                                   \
    OPERATION(Float, add##mode##3, +)                                             \
    OPERATION(Float, sub##mode##3, -)                                             \
    OPERATION(Float, mul##mode##3, *)                                             \
    OPERATION(Float, div##mode##3, /)                                             \
    COMPARISON(Float, eq##mode##2, ==)                                            \
    COMPARISON(Float, ne##mode##2, !=)                                            \
    COMPARISON(Float, lt##mode##2, <)                                             \
    COMPARISON(Float, le##mode##2, <=)                                            \
    COMPARISON(Float, gt##mode##2, >)                                             \
    COMPARISON(Float, ge##mode##2, >=)                                            \
    CONVERSIONS(Float, int32_t, floatsi##mode, fix##mode##si, -0x1p31, 0x1p31)    \
    CONVERSIONS(Float, uint32_t, floatunsi##mode, fixuns##mode##si, 0, 0x1p32)    \
    CONVERSIONS(Float, int64_t, floatdi##mode, fix##mode##di, -0x1p63, 0x1p63)    \
    CONVERSIONS(Float, uint64_t, floatundi##mode, fixuns##mode##di, 0, 0x1p64)    \
    CONVERSIONS(Float, __int128, floatti##mode, fix##mode##ti, -0x1p127, 0x1p127) \
    CONVERSIONS(Float, unsigned __int128, floatunti##mode, fixuns##mode##ti, 0, 0x1p128)

GUEST(sqrt);
GUEST(sqrtf);
extern double guest___extendsfdf2(float);
extern float guest___truncdfsf2(double);

static void compare_single(float a, float b, __int128 integer)
{
    EVERYTHING(float, sf)
    CHECK(same(guest_sqrtf(a), sqrtf(a)), "sqrtf %a", a);
    CHECK(same(guest___extendsfdf2(a), a), "extend %a", a);
}

static void compare_double(double a, double b, __int128 integer)
{
    EVERYTHING(double, df)
    CHECK(same(guest_sqrt(a), sqrt(a)), "sqrt %a", a);
    CHECK(same(guest___truncdfsf2(a), (float)a), "truncate %a", a);
}

void compare_floats(long cases)
{
    while (cases--) {
        __int128 integer = (unsigned __int128)(int64_t)random_bits() >> random_below(128) << random_below(70);
        compare_single(random_single(), random_single(), integer);
        compare_double(random_double(), random_double(), integer);
    }
}
