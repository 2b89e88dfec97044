/* printf, strtod, strtol and strftime against the host's, character for character and bit for bit. */
#include <errno.h>
#include <time.h>

#include "compare.h"

GUEST(snprintf);
GUEST(strtod);
GUEST(strtof);
GUEST(strtoll);
GUEST(strtoull);
GUEST(gmtime);
GUEST(mktime);
GUEST(strftime);
extern __typeof__(snprintf) guest___snprintf_int, guest___snprintf_long;
extern int guest_errno;

static char expected[2000], actual[2000];

#define CHECK_PRINTS(print, format, value)                                                                     \
    CHECK(snprintf(expected, sizeof expected, format, value) == print(actual, sizeof actual, format, value) && \
              !strcmp(expected, actual),                                                                       \
          "%s: expected %s, got %s", format, expected, actual)

static const char *random_format(const char *flags, const char *length, const char *conversions)
{
    static char format[40];
    char *next = format;
    *next++ = '%';
    for (; *flags; flags++) {
        if (!random_below(4))
            *next++ = *flags;
    }
    if (random_below(2))
        next += sprintf(next, "%u", 1 + random_below(30));
    if (random_below(4))
        next += sprintf(next, ".%u", random_below(random_below(100) ? 22 : 1100));
    sprintf(next, "%s%c|", length, conversions[random_below(strlen(conversions))]);
    return format;
}

static void compare_printf(void)
{
    double number = random_below(4) ? random_double() : random_below(200000) / pow(10, random_below(9));
    const char *format = random_format("-+ #0", "", "aefAEF");
    CHECK_PRINTS(guest_snprintf, format, number);
    /* glibc drops the zeros of %#g when rounding carries into a new digit, so that flag is left to large_printf.c. */
    format = random_format("-+ 0", "", "gG");
    CHECK_PRINTS(guest_snprintf, format, number);

    long long integer = (int64_t)random_bits() >> random_below(64);
    format = random_format("-+ #0", (const char *[]){"l", "ll", "j", "z", "t"}[random_below(5)], "diouxX");
    CHECK_PRINTS(guest___snprintf_long, format, integer);
    format = random_format("-+ #0", &"hh"[random_below(3)], "diouxX");
    CHECK_PRINTS(guest___snprintf_int, format, (int)integer);
    format = random_format("-", "", "s");
    const char *text = &"some text"[random_below(10)];
    CHECK_PRINTS(guest___snprintf_int, format, text);
}

static void compare_parsing(const char *text)
{
    char *host_end, *guest_end;
    CHECK(same(strtod(text, &host_end), guest_strtod(text, &guest_end)) && host_end == guest_end, "strtod %s", text);
    CHECK(same(strtof(text, &host_end), guest_strtof(text, &guest_end)) && host_end == guest_end, "strtof %s", text);
    int base = (int[]){0, 8, 10, 16, 36}[random_below(5)];
    errno = guest_errno = 0;
    CHECK(strtoull(text, &host_end, base) == guest_strtoull(text, &guest_end, base) && host_end == guest_end &&
              errno == guest_errno && strtoll(text, NULL, base) == guest_strtoll(text, NULL, base) &&
              errno == guest_errno,
          "strtoll %s in base %d", text, base);
}

static void compare_strtod(void)
{
    static const char *const pieces[] = {" ", "-", "+", "0", "0x", ".", "e", "E-", "p", "1", "9", "324", "f", "inf",
                                         "INITY", "nan", "(", ")", "9223372036854775807", "18446744073709551616"};
    char text[1000] = "";
    for (int count = random_below(7); count; count--)
        strcat(text, pieces[random_below(sizeof pieces / sizeof *pieces)]);
    compare_parsing(text);

    double number = random_double();
    sprintf(text, random_below(8) ? "%.*e" : "%.*a", random_below(22), number);
    compare_parsing(text);

    /* Halfway between two neighbours, or a hair to one side: the cases that need every digit. */
    float single = random_single();
    long double halfway = random_below(2) ? ((long double)number + nextafter(number, 0)) / 2
                                          : ((long double)single + nextafterf(single, 0)) / 2;
    sprintf(text, "%.*Le", random_below(20) ? 16 + random_below(60) : 800, halfway);
    if (random_below(2) && strchr(text, 'e'))
        strchr(text, 'e')[-1] = '1';
    compare_parsing(text);
}

static void compare_calendar(void)
{
    const char *format = "%a %A %b %B %c %C %d %D %e %F %g %G %H %I %j %m %M %p %r %R %S %T %u %U %V %w %W %y %Y %%";
    time_t moment = (time_t)(random_bits() >> 29) - (1LL << 34);
    struct tm *parts = guest_gmtime(&moment);
    strftime(expected, sizeof expected, format, gmtime(&moment));
    guest_strftime(actual, sizeof actual, format, parts);
    CHECK(!strcmp(expected, actual), "expected %s, got %s", expected, actual);
    parts->tm_year += 3;
    parts->tm_mon -= 36;
    CHECK(guest_mktime(parts) == moment, "mktime %s", expected);
}

void compare_text(long cases)
{
    while (cases--) {
        compare_printf();
        compare_strtod();
        if (cases % 16 == 0)
            compare_calendar();
    }
}
