/* Time since reset, from the cycle counter. Reset counts as the start of 1970. */
#include <isacc/system.h>
#include <time.h>

/* Returns the time in units of which a second has `resolution`, or -1 if the board has no clock. */
static long long elapsed(unsigned long resolution)
{
    unsigned long long cycles, rate = __read_clock(&cycles);
    if (!rate)
        return -1;
    return cycles / rate * resolution + cycles % rate * resolution / rate;
}

clock_t clock(void)
{
    return elapsed(CLOCKS_PER_SEC);
}

time_t time(time_t *place)
{
    time_t now = elapsed(1);
    if (place)
        *place = now;
    return now;
}

int timespec_get(struct timespec *now, int base)
{
    const long billion = 1000000000;
    long long nanoseconds = elapsed(billion);
    if (base != TIME_UTC || nanoseconds < 0)
        return 0;
    *now = (struct timespec){nanoseconds / billion, nanoseconds % billion};
    return base;
}

double difftime(time_t later, time_t earlier)
{
    return later - earlier;
}
