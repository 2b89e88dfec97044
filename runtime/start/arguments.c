/* Builds `argv` at the bottom of the heap: first the strings as they arrive, then the pointers to them. */
#include <isacc/system.h>

#include "port.h"

#ifdef __ISACC_ARGUMENTS__

extern _Noreturn void abort(void);

static void *claim(size_t size)
{
    void *space = __heap_grow(size);
    if (!space) {
        __write_error_text("no room for the program's arguments\n");
        abort();
    }
    return space;
}

/* The port gives them only once, and both `main` and Hare's library may ask. */
static char **arguments;
static int strings;

char **__read_arguments(int *count)
{
    *count = strings;
    if (arguments)
        return arguments;
    char *text = __heap_top();
    for (__ISACC_WORD_TYPE__ character; (character = PORT(__ISACC_ARGUMENTS__)) != PORT_EXHAUSTED;) {
        *(char *)claim(1) = character;
        strings += !character;
    }
    claim(__padding(__heap_top(), _Alignof(char *)));
    arguments = claim((strings + 1) * sizeof *arguments);
    for (int index = 0; index < strings; index++) {
        arguments[index] = text;
        while (*text++) {}
    }
    arguments[strings] = NULL;
    *count = strings;
    return arguments;
}

#else

char **__read_arguments(int *count)
{
    static char *arguments[] = {"", NULL};
    *count = 1;
    return arguments;
}

#endif
