/* Ending the program. Without a port to tell, the CPU waits in a loop. */
#include <isacc/system.h>

#include "port.h"

extern void (*__fini_array_start[])(void), (*__fini_array_end[])(void);

extern int (*__flush_at_exit)(void);

/* What a shell reports for a process that SIGABRT ended. */
enum { ABORT_STATUS = 134 };

_Noreturn void _Exit(int status)
{
#ifdef __ISACC_EXIT__
    PORT(__ISACC_EXIT__) = status;
#else
    (void)status;
#endif
    for (;;) {}
}

_Noreturn void exit(int status)
{
#ifdef __ISACC_EXIT_HANDLERS__
    __run_exit_handlers();
#endif
#if defined __ISACC_CONSTRUCTORS__ && defined __ISACC_LINUX__
    /* A destructor may close standard output, as that of Hare's standard library does. */
    if (__flush_at_exit)
        __flush_at_exit();
#endif
#ifdef __ISACC_CONSTRUCTORS__
    for (void (**next)(void) = __fini_array_end; (size_t)next > (size_t)__fini_array_start;)
        (*--next)();
#endif
#ifdef __ISACC_LINUX__
    if (__flush_at_exit)
        __flush_at_exit();
#endif
    _Exit(status);
}

_Noreturn void abort(void)
{
#ifdef __ISACC_ABORT__
    PORT(__ISACC_ABORT__) = 0;
#endif
    _Exit(ABORT_STATUS);
}
