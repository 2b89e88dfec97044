/* The printf family for formats without floats. */
#define WITH_LONG 1
#define WITH_FLOAT 0
#include "format.h"

int __printf_long(const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_CONSOLE); }
int __fprintf_long(FILE *stream, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STREAM); }
int __sprintf_long(char *string, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STRING(-1)); }
int __snprintf_long(char *string, size_t size, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STRING(size)); }
