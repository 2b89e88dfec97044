#include <stdarg.h>
#include "calls.h"

long long spread(signed char narrow, long long wide, int third, long long last, unsigned short late) {
    return narrow + wide * 2 + third * 3 + last * 4 + late;
}

struct pair turn(struct reals both, struct pair pair, double a, double b, double c, double d, float e) {
    return (struct pair){both.first - both.second + pair.real, pair.whole + (int)(a - b + c * d + e)};
}

struct large grow(struct large large) {
    large.tag++, large.wide *= 2, large.bits++, large.parts[2] += large.parts[0];
    return large;
}

long total(int count, ...) {
    va_list list;
    va_start(list, count);
    long sum = 0;
    while (count--) {
        sum += va_arg(list, int);
        sum += va_arg(list, long long);
        sum += (long)va_arg(list, double);
    }
    va_end(list);
    return sum;
}
