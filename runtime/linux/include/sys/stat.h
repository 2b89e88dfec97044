#ifndef _SYS_STAT_H
#define _SYS_STAT_H

#include <sys/types.h>
#include <time.h>

struct stat {
    unsigned long long st_ino;
    mode_t st_mode;
    unsigned st_nlink, st_uid, st_gid;
    off_t st_size;
    time_t st_atime, st_mtime, st_ctime;
};

#define S_IFMT 0170000
#define S_IFDIR 0040000
#define S_IFREG 0100000
#define S_ISDIR(mode) (((mode) & S_IFMT) == S_IFDIR)
#define S_ISREG(mode) (((mode) & S_IFMT) == S_IFREG)
#define S_IRWXU 0700
#define S_IRUSR 0400
#define S_IWUSR 0200
#define S_IXUSR 0100

/* The structure is not another library's, so neither are the names of the functions that fill it. */
int stat(const char *, struct stat *) __asm__("__stat");
int fstat(int, struct stat *) __asm__("__fstat");
int mkdir(const char *, mode_t);

#endif
