/* How a program in the closure language ends. */
#ifdef __ISACC_LINUX__
#include <stdio.h>
#endif

#include "object.h"

extern _Noreturn void exit(int);

enum { FAILURE = 134 };

/* What the program printed comes before any message. */
void __closure_flush(void)
{
#ifdef __ISACC_LINUX__
    fflush(stdout);
#endif
}

_Noreturn void __closure_exit(Word status)
{
    exit(status);
}

_Noreturn void __closure_fail(Word place, Word message)
{
    __closure_flush();
    __write_error_text(__closure_file);
    if (place) {
        __write_error(':');
        __write_error_text((const char *)WORDS(place));
    }
    __write_error_text(": error: ");
    __write_error_text((const char *)WORDS(message));
    __write_error('\n');
    exit(FAILURE);
}

_Noreturn void __closure_freed_twice(void)
{
    __closure_fail(0, WORD("an object was freed twice"));
}

void __closure_write_number(unsigned long number)
{
    if (number >= 10)
        __closure_write_number(number / 10);
    __write_error('0' + number % 10);
}
