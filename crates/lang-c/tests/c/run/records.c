#include "check.h"

struct bits { char before; int a : 3; unsigned b : 9, : 0, c : 1; long long d : 40; _Bool e : 1; char after; };
struct __attribute__((packed)) tight { char c; long l; short s[2]; unsigned x : 7, y : 15; };
#pragma pack(push, 1)
struct pragma { char c; long l; };
#pragma pack(pop)
struct point { int x, y; };
struct nested { int tag; union { struct { int a, b; }; long whole; }; char tail[]; };
struct empty {};
union number { int i; float f; };

static struct bits fixed = {1, -2, 300, 1, -5, 1, 2};
static struct point swap(struct point p) { p.x ^= p.y, p.y ^= p.x, p.x ^= p.y; return p; }
static struct point pick(int which, struct point *p) { return which ? swap(*p) : (struct point){7, 8}; }
static struct empty nothing(struct empty e) { return e; }

int main(void)
{
    struct bits b = {1, -2, 300, 1, -5, 1, 2};
    CHECK(fixed.a == -2 && fixed.b == 300 && fixed.c == 1 && fixed.d == -5 && fixed.e && fixed.after == 2);
    CHECK((b.a = 5) == -3 && b.b == 300 && b.before == 1);
    CHECK(b.c++ == 1 && b.c == 0 && (b.b += 300) == 88 && b.b - 100 < 0);
    b.d <<= 30;
    CHECK(b.d == -5 * (1LL << 30) && b.e && b.after == 2);

    struct { unsigned long long wide : 40; } top = {1ULL << 39};
    CHECK(top.wide << 1 == 0 && top.wide * 2ULL == 1ULL << 40);

    struct { char pad; struct tight t; } holder = {0, {1, 100000, {3, 4}, 100, 20000}};
    holder.t.s[holder.t.c] += 1;
    CHECK(holder.t.l == 100000 && holder.t.s[1] == 5 && holder.t.x == 100 && holder.t.y == 20000);
    CHECK(sizeof(struct pragma) == 1 + sizeof(long) && _Alignof(struct tight) == 1);
#if BYTES && __SIZEOF_INT__ == 4
    CHECK(sizeof(struct { char c; int x : 3; }) == 4 && sizeof(struct { char a; int : 0; char b; }) == 5);
    union { struct { unsigned low : 4, high : 28; } s; unsigned word; } order = {{1, 0}};
    CHECK(order.word == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 1u << 28 : 1));
#endif

    struct point p = {1, 2}, q, r;
    p = swap(p);
    q = r = pick(1, &p);
    CHECK(p.x == 2 && q.x == 1 && r.y == 2 && pick(0, 0).y == 8 && (0, p).y == 1);
    p = (struct point){p.y, p.x};
    CHECK(p.x == 1 && p.y == 2 && ({ struct point t = p; t; }).y == 2);
    struct nested n = {.b = 4, .tag = 1};
    CHECK(n.a == 0 && n.b == 4 && __builtin_offsetof(struct nested, tail[2]) == sizeof n + 2);
    CHECK(sizeof nothing((struct empty){}) == 0 && ((union number)2.5f).f == 2.5);
    nothing(nothing((struct empty){}));
    _Alignas(16) char aligned;
    CHECK((__UINTPTR_TYPE__)&aligned % 16 == 0);
}
