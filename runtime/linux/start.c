/* The start and end of a process, and its way into the kernel. */
#include <isacc/system.h>

#include "call.h"

extern _Noreturn void exit(int);
extern void *memcpy(void *, const void *, size_t);
extern void *mmap(void *, size_t, int, int, int, long);
extern void (*__init_array_start[])(int, char **, char **), (*__init_array_end[])(int, char **, char **);
extern char __thread_start[], __thread_data_end[], __thread_end[], __thread_pointer[];

#ifdef __ISACC_MAIN_TAKES_ARGUMENTS__
extern int main(int, char **, char **);
#else
extern int main(void);
#endif

char **__environ;
int (*__flush_at_exit)(void);

long __system_call(long number, long a, long b, long c, long d, long e, long f)
{
    long result;
    __ISACC_SYSTEM_CALL__(result, number, a, b, c, d, e, f);
    return result;
}

long __checked(long result)
{
    enum { MOST_ERRORS = 4095 };
    if ((unsigned long)result < (unsigned long)-MOST_ERRORS)
        return result;
    errno = -result;
    return -1;
}

_Noreturn void _Exit(int status)
{
    for (;;)
        CALL(exit_group, status);
}

#if defined __ISACC_THREAD_LOCALS__ && defined __ISACC_SET_THREAD__
/* Copies the linker's image to a place that is aligned alike, with a margin for what lies at the thread register. */
static void set_up_thread(void)
{
    enum { ALIGNMENT = 1 << 16, MARGIN = 1 << 12, READ_AND_WRITE = 3, PRIVATE_AND_ANONYMOUS = 0x22 };
    size_t start = (size_t)__thread_start, size = (size_t)__thread_end - start;
    char *copy = mmap(NULL, size + ALIGNMENT + 2 * MARGIN, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0);
    if (copy == (char *)-1)
        _Exit(127);
    copy += MARGIN + ((start - (size_t)copy - MARGIN) & (ALIGNMENT - 1));
    memcpy(copy, __thread_start, (size_t)__thread_data_end - start);
    char *pointer = copy + ((size_t)__thread_pointer - start);
#ifdef __ISACC_THREAD_LOCALS_BELOW__
    /* Such a register cannot be read, so the word that it points to holds its value. */
    memcpy(pointer, &pointer, sizeof pointer);
#endif
    __ISACC_SET_THREAD__(pointer);
}
#else
static void set_up_thread(void) {}
#endif

void __start(long *stack)
{
    int count = *stack;
    char **arguments = (char **)stack + 1;
    __environ = arguments + count + 1;
    set_up_thread();
#ifdef __ISACC_CONSTRUCTORS__
    for (size_t index = 0; (size_t)&__init_array_start[index] < (size_t)__init_array_end; index++)
        __init_array_start[index](count, arguments, __environ);
#endif
#ifdef __ISACC_MAIN_TAKES_ARGUMENTS__
    exit(main(count, arguments, __environ));
#else
    exit(main());
#endif
}

void __write_error_text(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    CALL(write, 2, text, length);
}

void __write_error(char character)
{
    CALL(write, 2, &character, 1);
}
