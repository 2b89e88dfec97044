/* Signals come only from `raise`. By default they end the program with the status that a shell would report. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

static __signal_handler handlers[SIGTERM + 1];

static int is_signal(int number)
{
    if (number > 0 && number <= SIGTERM)
        return 1;
    errno = EINVAL;
    return 0;
}

__signal_handler signal(int number, __signal_handler handler)
{
    if (!is_signal(number))
        return SIG_ERR;
    __signal_handler previous = handlers[number];
    handlers[number] = handler;
    return previous;
}

int raise(int number)
{
    if (!is_signal(number))
        return -1;
    if (handlers[number] == SIG_DFL)
        _Exit(128 + number);
    if (handlers[number] != SIG_IGN)
        handlers[number](number);
    return 0;
}
