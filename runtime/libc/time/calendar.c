/* The Gregorian calendar. Local time is UTC. */
#include <errno.h>
#include <time.h>

#define SECONDS_IN_DAY 86400L
#define DAYS_IN_400_YEARS 146097L

enum { FIRST_YEAR = 1900, EPOCH_YEAR = 1970, EPOCH_WEEKDAY = 4 };

static long long floor_divide(long long value, long divisor)
{
    return (value < 0 ? value - (divisor - 1) : value) / divisor;
}

/* Counts years from March, which puts the leap day last. `month` may be outside 0 to 11. */
static long long days_from_year_zero(long long year, long long month)
{
    long long years_over = floor_divide(month - 2, 12);
    int from_march = month - 2 - 12 * years_over;
    year += years_over;
    long long leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    /* Every five months from March have 153 days. */
    return 365 * year + leap_days + (153 * from_march + 2) / 5;
}

/* The day on which a month starts, counted from the epoch. */
static long long first_day(long long year, long long month)
{
    return days_from_year_zero(year, month) - days_from_year_zero(EPOCH_YEAR, 0);
}

static struct tm *break_down(time_t moment, struct tm *parts)
{
    long long day = floor_divide(moment, SECONDS_IN_DAY);
    long second = moment - day * SECONDS_IN_DAY;
    /* The average length of a year gives the year to within one. */
    long long year = EPOCH_YEAR + 1 + floor_divide(day * 400, DAYS_IN_400_YEARS);
    while (first_day(year, 0) > day)
        year--;
    if (year - FIRST_YEAR != (int)(year - FIRST_YEAR)) {
        errno = EOVERFLOW;
        return NULL;
    }
    int day_of_year = day - first_day(year, 0), month = day_of_year / 31;
    month += first_day(year, month + 1) <= day;
    *parts = (struct tm){
        .tm_sec = second % 60,
        .tm_min = second / 60 % 60,
        .tm_hour = second / 3600,
        .tm_mday = day - first_day(year, month) + 1,
        .tm_mon = month,
        .tm_year = year - FIRST_YEAR,
        .tm_wday = (day % 7 + 7 + EPOCH_WEEKDAY) % 7,
        .tm_yday = day_of_year,
    };
    return parts;
}

struct tm *gmtime(const time_t *moment)
{
    static struct tm parts;
    return break_down(*moment, &parts);
}

struct tm *localtime(const time_t *moment)
{
    return gmtime(moment);
}

time_t mktime(struct tm *parts)
{
    long long day = first_day((long long)parts->tm_year + FIRST_YEAR, parts->tm_mon) + parts->tm_mday - 1;
    long long moment = ((day * 24 + parts->tm_hour) * 60 + parts->tm_min) * 60 + parts->tm_sec;
    return moment == (time_t)moment && break_down(moment, parts) ? moment : -1;
}

struct tm *gmtime_r(const time_t *moment, struct tm *parts) { return break_down(*moment, parts); }
struct tm *localtime_r(const time_t *moment, struct tm *parts) { return break_down(*moment, parts); }
time_t timegm(struct tm *parts) { return mktime(parts); }
