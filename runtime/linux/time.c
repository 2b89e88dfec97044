/* The kernel's clocks. */
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "call.h"

int clock_gettime(clockid_t clock, struct timespec *now) { return CHECKED(clock_gettime, clock, now); }
int nanosleep(const struct timespec *length, struct timespec *left) { return CHECKED(nanosleep, length, left); }
int timespec_get(struct timespec *now, int base) { return base == TIME_UTC && !CALL(clock_gettime, CLOCK_REALTIME, now); }

clock_t clock(void)
{
    struct timespec used;
    if (CALL(clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used))
        return -1;
    return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / 1000;
}

time_t time(time_t *place)
{
    struct timespec now = {-1};
    timespec_get(&now, TIME_UTC);
    if (place)
        *place = now.tv_sec;
    return now.tv_sec;
}

int gettimeofday(struct timeval *place, void *zone)
{
    struct timespec now;
    (void)zone;
    if (CHECKED(clock_gettime, CLOCK_REALTIME, &now))
        return -1;
    *place = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}

unsigned sleep(unsigned seconds)
{
    struct timespec left = {seconds};
    return CALL(nanosleep, &left, &left) ? left.tv_sec : 0;
}

int usleep(unsigned microseconds)
{
    struct timespec length = {microseconds / 1000000, microseconds % 1000000 * 1000};
    return CHECKED(nanosleep, &length);
}
