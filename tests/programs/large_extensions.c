/* The extensions that bring in much code: type-generic mathematics, `asprintf` and the calendar. */
#define _GNU_SOURCE
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>
#include <time.h>

#define KIND(value) _Generic(value, float: 'f', double: 'd', long double: 'l')

int main(void)
{
    volatile float two = 2;
    char *text;
    int length = asprintf(&text, "%c%c%c %g", KIND(sqrt(two)), KIND(pow(two, 3)), KIND(fmax(two, 1.L)), fabs(-two));
    printf("%d %s\n", length, text);
    free(text);

    time_t moment = 951782400;
    struct tm parts;
    gmtime_r(&moment, &parts);
    printf("%d %d %d\n", parts.tm_mon, parts.tm_mday, timegm(&parts) == moment);
    unsigned difference;
    return !ckd_sub(&difference, 1, 2);
}
