/* Names that glibc's headers put in the place of standard ones, so that objects compiled with them link. */
#include <stdarg.h>
#include <stdio.h>

#define SCAN(call) \
    va_list list; \
    va_start(list, format); \
    int count = call; \
    va_end(list); \
    return count

int __isoc99_scanf(const char *format, ...) { SCAN(vscanf(format, list)); }
int __isoc99_fscanf(FILE *stream, const char *format, ...) { SCAN(vfscanf(stream, format, list)); }
int __isoc99_sscanf(const char *text, const char *format, ...) { SCAN(vsscanf(text, format, list)); }
