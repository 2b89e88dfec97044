/* The printf family for formats without floats, and without integers wider than `int` or a pointer. */
#define WITH_LONG 0
#define WITH_FLOAT 0
#include "format.h"

int __printf_int(const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_CONSOLE); }
int __fprintf_int(FILE *stream, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STREAM); }
int __sprintf_int(char *string, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STRING(-1)); }
int __snprintf_int(char *string, size_t size, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STRING(size)); }
