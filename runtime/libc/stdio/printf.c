/* The printf family with every conversion. */
#define WITH_LONG 1
#define WITH_FLOAT 1
#include "format.h"

int printf(const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_CONSOLE); }
int fprintf(FILE *stream, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STREAM); }
int sprintf(char *string, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STRING(-1)); }
int snprintf(char *string, size_t size, const char *format, ...) { RETURN_WITH_LIST(PRINT_TO_STRING(size)); }

int vprintf(const char *format, va_list list) { return PRINT_TO_CONSOLE; }
int vfprintf(FILE *stream, const char *format, va_list list) { return PRINT_TO_STREAM; }
int vsprintf(char *string, const char *format, va_list list) { return PRINT_TO_STRING(-1); }
int vsnprintf(char *string, size_t size, const char *format, va_list list) { return PRINT_TO_STRING(size); }
