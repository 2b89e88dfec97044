#ifndef _SIGNAL_H
#define _SIGNAL_H

typedef __SIG_ATOMIC_TYPE__ sig_atomic_t;
typedef void (*__signal_handler)(int);

#define SIG_DFL ((__signal_handler)0)
#define SIG_IGN ((__signal_handler)1)
#define SIG_ERR ((__signal_handler)-1)

#define SIGINT 2
#define SIGILL 4
#define SIGABRT 6
#define SIGFPE 8
#define SIGSEGV 11
#define SIGTERM 15

__signal_handler signal(int, __signal_handler);
int raise(int);

#ifdef __ISACC_LINUX__
#define SIGHUP 1
#define SIGKILL 9
#define SIGUSR1 10
#define SIGUSR2 12
#define SIGPIPE 13
#define SIGALRM 14
#define SIGCHLD 17

int kill(int, int);
#endif

#endif
