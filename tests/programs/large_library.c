/* Calendars, wide strings, signals, locales, atomics and the integer format macros. */
#include <inttypes.h>
#include <locale.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>

static volatile sig_atomic_t caught;

static void catch(int number)
{
    caught = number;
}

int main(void)
{
    char text[64];
    time_t leap_day = 951827696;
    strftime(text, sizeof text, "%A %F %T, day %j, week %V", gmtime(&leap_day));
    printf("%s\n%s", text, asctime(gmtime(&leap_day)));
    struct tm date = {.tm_year = 123, .tm_mon = 13, .tm_mday = 31, .tm_hour = 12};
    mktime(&date);
    printf("%d-%d-%d %d\n", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday, date.tm_wday);

    wchar_t wide[16];
    mbstowcs(wide, "wide", 16);
    wcscat(wide, L" text");
    printf("%ls %d %lc %d\n", wide, (int)wcslen(wide), (wint_t)*wcsrchr(wide, L'x'), wcscmp(wide, L"wide") > 0);

    signal(SIGINT, catch);
    raise(SIGINT);
    printf("%d %s %s\n", caught == SIGINT, setlocale(LC_ALL, NULL), localeconv()->decimal_point);

    atomic_int shared = 5;
    int before = atomic_fetch_add(&shared, 2), guess = 6;
    int first = atomic_compare_exchange_strong(&shared, &guess, 9);
    int second = atomic_compare_exchange_strong(&shared, &guess, 9);
    printf("%d %d %d %d\n", before, first, second, atomic_load(&shared));
    printf("%" PRIdLEAST64 " %" PRIxLEAST32 " %" PRIuMAX "\n", -INT64_C(500000000), UINT32_C(0xABCDEF), UINTMAX_C(7));
    return 0;
}
