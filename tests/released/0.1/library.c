/* Objects hold what the headers said when they were compiled: sizes, numbers and hidden names. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct { jmp_buf place; int after; } guarded = {.after = 5};

static void say(FILE *stream, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vfprintf(stream, format, list);
    va_end(list);
}

static void farewell(void) { puts("farewell"); }

int use_library(long long dividend, int divisor) {
    printf("%lld %lld %d %.3f\n", dividend / divisor, dividend % divisor, 100 / divisor, 1.0 / divisor);
    int jumped = setjmp(guarded.place);
    if (!jumped) longjmp(guarded.place, 3);
    say(stdout, "%s %d %d\n", "jumped", jumped, guarded.after);

    errno = 0;
    long large = strtol("99999999999999999999999", NULL, 10);
    char *copy = strcpy(malloc(8), "heap");
    div_t parts = div(23, divisor);
    assert(copy);
    fprintf(stdout, "%d %d %c%s %d %d\n", errno == ERANGE, large == LONG_MAX, toupper(*copy), copy + 1, parts.quot, parts.rem);
    free(copy);
    fputs("", stderr);
    printf("%d %d\n", fgetc(stdin) == EOF, ferror(stderr));
    return atexit(farewell);
}
