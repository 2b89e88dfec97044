/* What Hare's library needs of C's, in types that have the same width in both languages on every CPU. */
#include <isacc/system.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { STANDARD_ERROR = 2 };

#ifdef __ISACC_SYSTEM_CALL__

extern char **__environ;

/* Going through C's streams keeps the output of both languages in order. */
size_t __hare_write(size_t file, const char *data, size_t size)
{
    if (file == STANDARD_ERROR)
        fflush(stdout);
    return fwrite(data, 1, size, file == STANDARD_ERROR ? stderr : stdout);
}

static int next_input(void) { return getchar(); }

/* Linux puts the count, the arguments and a null pointer just before the environment. */
char **__hare_arguments(void)
{
    char **first = __environ - 1;
    for (size_t count = 0; (size_t)first[-1] != count; count++)
        first--;
    return first;
}

#else

size_t __hare_write(size_t file, const char *data, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        if (file == STANDARD_ERROR)
            __write_error(data[index]);
        else
            putchar(data[index]);
    }
    return size;
}

static int next_input(void) { return __read_input(); }

char **__hare_arguments(void)
{
    int count;
    return __read_arguments(&count);
}

#endif

/* Stops after a line, so that a program can answer before more is typed. */
size_t __hare_read(char *buffer, size_t size)
{
    size_t count = 0;
    for (int character = 0; count < size && character != '\n' && (character = next_input()) >= 0;)
        buffer[count++] = character;
    return count;
}

_Noreturn void __hare_exit(size_t status) { exit(status); }

static jmp_buf way_out;

/* Runs a test until it returns or calls `__hare_escape`. */
void __hare_attempt(void (*test)(void))
{
    if (!setjmp(way_out))
        test();
}

_Noreturn void __hare_escape(void) { longjmp(way_out, 1); }
