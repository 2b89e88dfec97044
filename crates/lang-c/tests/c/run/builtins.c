#include "check.h"

int main(void)
{
    volatile unsigned twelve = 12;
    const int bits = __INT_WIDTH__;
    CHECK(__builtin_clz(twelve) == bits - 4 && __builtin_ctzll(twelve) == 2 && __builtin_popcountl(twelve) == 2);
    CHECK(__builtin_ffs(twelve) == 3 && !__builtin_ffs(0) && __builtin_parity(7) && __builtin_clrsb(-2) == bits - 2);
    CHECK(__builtin_bswap16(0x1234) == 0x3412 && __builtin_bswap32(twelve) == 0xc000000);
    CHECK(__builtin_constant_p(1 + 2) && !__builtin_constant_p(twelve) && __builtin_expect(twelve, 0) == 12);
    CHECK(__builtin_types_compatible_p(const int, int) && __builtin_choose_expr(0, (void)0, 2) == 2);

    int i;
    unsigned u;
    long long ll;
    CHECK(__builtin_add_overflow(__INT_MAX__, 1, &i) && i < 0 && !__builtin_sadd_overflow(-1, 3, &i) && i == 2);
    CHECK(__builtin_sub_overflow(1u, 2u, &u) && !__builtin_sub_overflow(1u, 2u, &i) && i == -1);
    CHECK(__builtin_umul_overflow(-1u, twelve, &u) && !__builtin_mul_overflow(-3, twelve, &ll) && ll == -36);
#if __LONG_LONG_WIDTH__ == 64 /* A wider product is refused. */
    CHECK(__builtin_mul_overflow(__LONG_LONG_MAX__, 2LL, &ll) && !__builtin_mul_overflow(-4LL, 5LL, &ll) && ll == -20);
    CHECK(!__builtin_mul_overflow(-__LONG_LONG_MAX__ - 1, 1LL, &ll) && __builtin_mul_overflow(ll, -1LL, &ll));
    CHECK(__builtin_mul_overflow_p(-1ULL, 2ULL, 0ULL) && !__builtin_mul_overflow_p(0ULL, -2LL, 0ULL));
#endif

    volatile double nan = __builtin_nan(""), infinity = __builtin_inf();
    CHECK(__builtin_isnan(nan) && !__builtin_isnan(infinity) && __builtin_isinf_sign(-infinity) == -1);
    CHECK(__builtin_signbit(-0.0f) && __builtin_isfinite(1.0) && !__builtin_isnormal(__FLT_DENORM_MIN__));
    CHECK(__builtin_isunordered(nan, 1) && !__builtin_islessgreater(nan, 1) && __builtin_fabs(-2.0) == 2);
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, __DBL_MIN__ / 2) == 3 && __builtin_fpclassify(0, 1, 2, 3, 4, 0.) == 4);

    char text[4];
    CHECK(__builtin_memset(text, 'x', 4) == text && __builtin_memcpy(text, "ab", 2) && text[1] == 'b' && text[2] == 'x');
    CHECK(__builtin_strlen("abc") == 3 && __builtin_labs(-(long)twelve) == 12 && __builtin_classify_type(1.f) == 8);

    _Atomic long counter = 1;
    _Atomic(struct { int a, b; }) both = {1, 2};
    CHECK(counter++ == 1 && (counter *= 3) == 6 && ((typeof((void)0, both))both).b == 2);
    int word = 5, expected = 4;
    CHECK(__atomic_fetch_add(&word, 2, __ATOMIC_SEQ_CST) == 5 && __sync_nand_and_fetch(&word, 1) == ~1);
    CHECK(__atomic_exchange_n(&word, 3, 0) == ~1 && !__atomic_compare_exchange_n(&word, &expected, 9, 0, 5, 5));
    CHECK(expected == 3 && __atomic_compare_exchange_n(&word, &expected, 9, 0, 5, 5) && __atomic_load_n(&word, 5) == 9);
    CHECK(__sync_val_compare_and_swap(&word, 9, 1) == 9 && !__sync_bool_compare_and_swap(&word, 9, 2) && word == 1);
    struct { int a, b; } first = {1, 2}, second = {3, 4}, old;
    __atomic_exchange(&first, &second, &old, 5);
    CHECK(first.b == 4 && old.b == 2 && __atomic_compare_exchange(&first, &second, &old, 0, 5, 5) && first.a == 1);
    CHECK(!__atomic_compare_exchange(&first, &second, &second, 0, 5, 5) && second.b == 2);
    float real = 1, guess = 1, wanted = 2;
    CHECK(__atomic_compare_exchange(&real, &guess, &wanted, 0, 5, 5) && real == 2);
    _Bool flag = 0;
    CHECK(!__atomic_test_and_set(&flag, 5) && flag && (__atomic_clear(&flag, 5), !flag));
    __asm__("" : "+r"(word), [out] "=r"(i) : "[out]"(8));
    CHECK(word == 1 && i == 8);
}
