#include <stdio.h>
#include "calls.h"

int main(void) {
    struct pair pair = turn((struct reals){8, 3}, (struct pair){2, 100}, 9, 4, 2, 3, 20);
    struct large large = grow((struct large){'a', 1LL << 40, 2, {5, 6, 7}});
    printf("%lld %d %d\n", spread(-1, 1LL << 33, 5, 7, 60000), (int)pair.real, pair.whole);
    printf("%c %lld %d %d\n", large.tag, large.wide, large.bits, large.parts[2]);
    printf("%ld\n", total(3, 1, 20LL, 300.0, 2, 30LL, 400.0, 3, 40LL, 500.0));
    return use_library(10000000000, 7);
}
