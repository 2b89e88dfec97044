/* Functions to call at exit. Kept apart from `exit`, which must work on CPUs without calls through pointers. */
#include <isacc/system.h>
#include <stdlib.h>

/* The least that C allows. */
enum { MOST_HANDLERS = 32 };

typedef struct {
    void (*functions[MOST_HANDLERS])(void);
    int count;
} Handlers;

static Handlers at_exit, at_quick;

static int add(Handlers *handlers, void (*function)(void))
{
    if (handlers->count == MOST_HANDLERS)
        return -1;
    handlers->functions[handlers->count++] = function;
    return 0;
}

static void run(Handlers *handlers)
{
    while (handlers->count)
        handlers->functions[--handlers->count]();
}

int atexit(void (*function)(void)) { return add(&at_exit, function); }
int at_quick_exit(void (*function)(void)) { return add(&at_quick, function); }
void __run_exit_handlers(void) { run(&at_exit); }

_Noreturn void quick_exit(int status)
{
    run(&at_quick);
    _Exit(status);
}
