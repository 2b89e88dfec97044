/* The environment, signals and other programs. */
#include <assert.h>
#include <isacc/system.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "call.h"

char *getenv(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = __environ; entry && *entry; entry++) {
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    }
    return NULL;
}

/* Where the kernel has no `restorer`, its `mask` starts there, and both are zero. */
typedef struct {
    __signal_handler handler;
    unsigned long flags;
    void (*restorer)(void);
    char mask[8];
} Action;

#ifdef __ISACC_SA_RESTORER__
/* A handler returns here, and the kernel finds what it saved at the stack pointer. */
static __attribute__((naked)) void restore(void)
{
    long result;
    __ISACC_SYSTEM_CALL__(result, (long)__NR_rt_sigreturn, 0L, 0L, 0L, 0L, 0L, 0L);
}
#endif

__signal_handler signal(int number, __signal_handler handler)
{
    enum { RESTART = 0x10000000 };
    Action action = {handler, RESTART}, previous;
#ifdef __ISACC_SA_RESTORER__
    action.flags |= __ISACC_SA_RESTORER__;
    action.restorer = restore;
#endif
    return CHECKED(rt_sigaction, number, &action, &previous, sizeof action.mask) ? SIG_ERR : previous.handler;
}

/* Calls a handler itself, so that this works in the emulator too. */
int raise(int number)
{
    Action action;
    if (CALL(rt_sigaction, number, NULL, &action, sizeof action.mask) || action.handler == SIG_DFL || action.handler == SIG_IGN)
        return kill(getpid(), number);
    action.handler(number);
    return 0;
}

_Noreturn void abort(void)
{
    raise(SIGABRT);
    signal(SIGABRT, SIG_DFL);
    raise(SIGABRT);
    _Exit(128 + SIGABRT);
}

_Noreturn void __assert_fail(const char *condition, const char *file, unsigned line, const char *function)
{
    char digits[12], *first = digits + sizeof digits;
    (void)function;
    *--first = 0;
    do
        *--first = '0' + line % 10;
    while (line /= 10);
    *--first = ':';
    __write_error_text(file);
    __assertion_failed(first, condition);
}

_Noreturn void _exit(int status) { _Exit(status); }
pid_t getpid(void) { return CALL(getpid); }
int kill(pid_t process, int number) { return CHECKED(kill, process, number); }
pid_t fork(void) { return CHECKED(clone, SIGCHLD); }
pid_t waitpid(pid_t process, int *status, int options) { return CHECKED(wait4, process, status, options); }
int execv(const char *path, char *const arguments[]) { return CHECKED(execve, path, arguments, __environ); }

int system(const char *command)
{
    static const char shell[] = "/bin/sh";
    if (!command)
        return !access(shell, X_OK);
    pid_t child = fork();
    if (!child) {
        execv(shell, (char *[]){"sh", "-c", (char *)command, NULL});
        _Exit(127);
    }
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {}
    return status;
}

long syscall(long number, ...)
{
    va_list list;
    long words[6];
    va_start(list, number);
    for (int index = 0; index < 6; index++)
        words[index] = va_arg(list, long);
    va_end(list);
    return __checked(__system_call(number, words[0], words[1], words[2], words[3], words[4], words[5]));
}
