/* Reports a failed assertion without printf: the macro has already made its line number into text. */
#include <assert.h>
#include <isacc/system.h>
#include <stdlib.h>

_Noreturn void __assertion_failed(const char *place, const char *condition)
{
    __write_error_text(place);
    __write_error_text(": assertion failed: ");
    __write_error_text(condition);
    __write_error('\n');
    abort();
}
