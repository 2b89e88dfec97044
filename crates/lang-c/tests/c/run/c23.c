#include "check.h"

#if !true || false || 1'000 != 1000 || __STDC_VERSION__ != 202311L || u8'a' != 97
#error conditions
#elif !__has_c_attribute(nodiscard) || !__has_c_attribute(gnu::packed) || __has_c_attribute(packed)
#error attributes
#endif
#if 0
1'000 /* a separator opens no character constant
#error skipping
*/
#endif

enum small : unsigned char;
static enum small stored;
enum small : unsigned char { LOW, HIGH = 200 };
enum : long { WIDE = 1 };
struct flags { enum small : 2; enum small kept : 8; };
struct [[gnu::packed]] tight { char tag; long value [[maybe_unused]]; };

constexpr int count = 2 + 1;
constexpr struct { int first, second; } limits = {count, count * 2};
static int table[limits.second];
static_assert(sizeof table == 6 * sizeof(int) && alignof(struct tight) == 1);
static_assert(HAS_TYPE(HIGH, enum small) && sizeof stored == 1 && sizeof WIDE == sizeof(long));
static_assert(HAS_TYPE(true, bool) && !HAS_TYPE(nullptr, void *) && HAS_TYPE(u8'a', unsigned char));

[[nodiscard("why")]] static int second(int, int value) { return value; }

static int first [[maybe_unused]] (...)
{
    __builtin_va_list list;
    __builtin_va_start(list, 0);
    return __builtin_va_arg(list, int);
}

int main()
{
    CHECK(second(1, 2) == 2 && first(7, 8) == 7 && 0x1'f + 0b1'0 == 33 && 1'0.2'5 == 10.25);
    int *pointer = nullptr, (*function)() = nullptr;
    bool is_set = nullptr;
    CHECK(pointer == nullptr && !function && !is_set && HAS_TYPE(is_set ? pointer : nullptr, int *));

    auto wide = 1L;
    static auto text = "text";
    auto int plain = 1;
    constexpr auto local = count + 1;
    typeof_unqual(count) changing = local;
    CHECK(HAS_TYPE(wide, long) && HAS_TYPE(text, char *) && ++changing == 5);
    switch (changing - plain) {
    case local: changing = 0; [[fallthrough]];
    case limits.first: changing++;
    }
    CHECK(changing == 1);

    for (int length = 3; length < 5; length++) {
        long cleared[length][2] = {};
        CHECK(!cleared[0][0] && !cleared[2][1]);
        cleared[0][0] = cleared[2][1] = 1;
    }
}
