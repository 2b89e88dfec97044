#ifndef _SYS_WAIT_H
#define _SYS_WAIT_H

#include <sys/types.h>

#define WNOHANG 1
#define WEXITSTATUS(status) ((status) >> 8 & 0xFF)
#define WTERMSIG(status) ((status) & 0x7F)
#define WIFEXITED(status) (!WTERMSIG(status))
#define WIFSIGNALED(status) ((unsigned)WTERMSIG(status) - 1 < 0x7E)

pid_t waitpid(pid_t, int *, int);

#endif
