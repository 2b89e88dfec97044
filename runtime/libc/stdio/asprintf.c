/* Formatting into a string on the heap, which is measured first. */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "specifier.h"

static int format_to_heap(char **string, const char *format, va_list list)
{
    va_list copy;
    va_copy(copy, list);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    *string = length < 0 || (int)(size_t)(length + 1) <= length ? NULL : malloc(length + 1);
    return *string ? vsprintf(*string, format, list) : -1;
}

int asprintf(char **string, const char *format, ...) { RETURN_WITH_LIST(format_to_heap(string, format, list)); }
int vasprintf(char **string, const char *format, va_list list) { return format_to_heap(string, format, list); }
