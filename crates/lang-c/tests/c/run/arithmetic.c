#include "check.h"

enum colour { RED, GREEN = 5, BLUE };
enum __attribute__((packed)) small { LOW = -1, HIGH = 100 };
static int calls;
static int next(void) { return ++calls; }
static int bump(int *p) { *p += 10; return 1; }

int main(void)
{
    volatile int seven = 7, minus = -2;
    CHECK(seven / minus == -3 && seven % minus == 1 && minus >> 1 == -1);
    CHECK((unsigned)minus > 7 && (minus < 1u) == 0 && (long long)minus < 1u);
    unsigned char c = -1;
    CHECK(++c == 0 && c-- == 0 && c == (unsigned char)-1);
    _Bool b = 0.25;
    CHECK(b == 1 && (b += 2) == 1 && --b == 0 && --b == 1);
    int i = 10;
    i *= 0.25;
    CHECK(i == 2 && (i <<= 2LL) == 8 && (i %= 5) == 3);
    i += bump(&i);
    CHECK(i == 14);
    CHECK((0 && next()) == 0 && (1 || next()) == 1 && calls == 0);
    CHECK((next() ?: 9) == 1 && calls == 1 && (0 ?: 9) == 9);
    CHECK(BLUE == 6 && sizeof(enum small) == 1 && (enum colour)-1 > 0);
    CHECK(0b101 == 5 && 017 == 15 && 'a' == 97 && '\x41' == '\101' && 0x1.8p1 == 3);
    CHECK(HAS_TYPE(1 ? 1 : 2L, long) && HAS_TYPE('a', int) && HAS_TYPE(1.f + 1, float));
    CHECK(HAS_TYPE(1 ? (const char *)0 : (void *)&i, const void *) && HAS_TYPE(1 ? &i : (void *)0, int *));
    CHECK(HAS_TYPE(9000000000000000000, long long) || sizeof(long) == 8);
    volatile double zero = 0;
    CHECK(!(zero / zero < 1) && !(zero / zero >= 1) && zero / zero != zero / zero && !-zero && !-0.0);
    CHECK((int)-2.9 == -2 && (float)seven / 2 == 3.5 && (unsigned long long)1e10 == 10000000000);
    unsigned _BitInt(5) five = 31;
    _BitInt(100) wide = 1;
    CHECK(++five == 0 && (wide << 98) / (wide << 96) == 4 && HAS_TYPE(five + five, unsigned _BitInt(5)));
    int a[5], *p = &a[4];
    CHECK(p - a == 4 && a - p == -4 && &3[a] == p - 1 && (void *)p - (void *)a == 4 * sizeof(int));
    CHECK(sizeof "é" == 3 && sizeof u"\U0001F600" == 3 * sizeof *u"" && U"a" "é"[1] == 0xe9 && L'\1' == 1);
    CHECK(sizeof __func__ == 5 && __func__[0] == 'm');
}
