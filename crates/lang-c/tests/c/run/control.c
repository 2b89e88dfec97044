#include "check.h"

static int classify(long long n)
{
    switch (n) {
    case -3 ... 2: return 1;
    default: return 0;
    case 100 ... 1000000: n = 1;
    case 1LL << 40: return n == 1 ? 2 : 3;
    }
}

static int duff(int n)
{
    int total = 0;
    switch (n % 3) {
        do {
    case 0: total++;
    case 2: total++;
    case 1: total++;
        } while ((n -= 3) > 0);
    }
    return total;
}

static int threaded(const char *code)
{
    static void *const table[] = {&&stop, &&add, &&twice};
    int value = 0;
    goto *table[*code++];
add: value++; goto *table[*code++];
twice: value *= 2; goto *table[*code++];
stop: return value;
}

static int trail;
static void note(int *p) { trail = trail * 10 + *p; }
static int cleaned(void)
{
    int a __attribute__((cleanup(note))) = 1;
    for (int i = 2;; i++) {
        int b __attribute__((cleanup(note))) = i;
        if (i == 2) continue;
        break;
    }
    return trail;
}

#define FIND(array, wanted) ({ __label__ found; int i = 0; for (;; i++) if (array[i] == wanted) goto found; found: i; })

static __ISACC_JUMP_CELL_TYPE__ buffer[4];
static void escape(void) { __builtin_longjmp(buffer, 7); }

int main(void)
{
    CHECK(classify(-3) == 1 && classify(3) == 0 && classify(5000) == 2 && classify(1LL << 40) == 3);
    CHECK(duff(7) == 7 && duff(6) == 6 && threaded("\1\2\1\2") == 6);
    CHECK(cleaned() == 23 && trail == 231);
    CHECK(FIND("abc", 'c') + FIND("abc", 'b') == 3);
    int x = 0;
    goto inside;
    if (0) { inside: x = 1; }
    CHECK((x ? 5 : ({ return __LINE__; 0; })) == 5);
    typedef int T;
    { T T = 2; x = T * T; }
    for (struct { T n; } s = {0}; s.n < 2; s.n++) x++;
    CHECK(x == 6);
    switch (__builtin_setjmp(buffer)) {
    case 0: escape();
    default: return __LINE__;
    case 7:;
    }
}
