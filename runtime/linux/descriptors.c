/* POSIX's calls on files and memory, each a system call. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "call.h"

enum { AT_FDCWD = -100, AT_REMOVEDIR = 0x200, AT_EMPTY_PATH = 0x1000 };

int open(const char *path, int flags, ...)
{
    va_list list;
    va_start(list, flags);
    mode_t mode = flags & O_CREAT ? va_arg(list, mode_t) : 0;
    va_end(list);
    return CHECKED(openat, AT_FDCWD, path, flags, mode);
}

ssize_t read(int file, void *data, size_t size) { return CHECKED(read, file, data, size); }
ssize_t write(int file, const void *data, size_t size) { return CHECKED(write, file, data, size); }
off_t lseek(int file, off_t offset, int origin) { return CHECKED(lseek, file, offset, origin); }
int close(int file) { return CHECKED(close, file); }
int dup(int file) { return CHECKED(dup, file); }
int pipe(int ends[2]) { return CHECKED(pipe2, ends); }
int fsync(int file) { return CHECKED(fsync, file); }
int ftruncate(int file, off_t size) { return CHECKED(ftruncate, file, size); }
int access(const char *path, int mode) { return CHECKED(faccessat, AT_FDCWD, path, mode); }
int chdir(const char *path) { return CHECKED(chdir, path); }
int mkdir(const char *path, mode_t mode) { return CHECKED(mkdirat, AT_FDCWD, path, mode); }
int unlink(const char *path) { return CHECKED(unlinkat, AT_FDCWD, path); }
int rmdir(const char *path) { return CHECKED(unlinkat, AT_FDCWD, path, AT_REMOVEDIR); }
int rename(const char *from, const char *to) { return CHECKED(renameat2, AT_FDCWD, from, AT_FDCWD, to); }
char *getcwd(char *path, size_t size) { return CHECKED(getcwd, path, size) < 0 ? NULL : path; }
int munmap(void *address, size_t size) { return CHECKED(munmap, address, size); }
int mprotect(void *address, size_t size, int protection) { return CHECKED(mprotect, address, size, protection); }

int remove(const char *path)
{
    long result = CALL(unlinkat, AT_FDCWD, path);
    return __checked(result == -EISDIR ? CALL(unlinkat, AT_FDCWD, path, AT_REMOVEDIR) : result);
}

int dup2(int file, int copy)
{
    enum { F_GETFD = 1 };
    if (file == copy)
        return CHECKED(fcntl, file, F_GETFD) < 0 ? -1 : copy;
    return CHECKED(dup3, file, copy);
}

int isatty(int file)
{
    enum { TIOCGWINSZ = 0x5413 };
    unsigned short size[4];
    return !CHECKED(ioctl, file, TIOCGWINSZ, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
#ifdef __NR_mmap2
    if (offset % 4096)
        return (void *)__checked(-EINVAL);
    return (void *)CHECKED(mmap2, address, size, protection, flags, file, offset / 4096);
#else
    return (void *)CHECKED(mmap, address, size, protection, flags, file, offset);
#endif
}

/* `statx`, which alone among its family is laid out alike on every CPU. */
static int status_of(int folder, const char *path, int flags, struct stat *status)
{
    enum { BASIC_STATS = 0x7FF };
    struct {
        unsigned mask, block_size, attributes[2], links, user, group;
        unsigned short mode, spare;
        long long inode, size, blocks, attribute_mask;
        struct { long long seconds; unsigned nanoseconds, spare; } accessed, born, changed, modified;
        char rest[128];
    } raw;
    if (CHECKED(statx, folder, path, flags, BASIC_STATS, &raw))
        return -1;
    *status = (struct stat){raw.inode, raw.mode, raw.links, raw.user, raw.group, raw.size,
                            raw.accessed.seconds, raw.modified.seconds, raw.changed.seconds};
    return status->st_size == raw.size ? 0 : __checked(-EOVERFLOW);
}

int __stat(const char *path, struct stat *status) { return status_of(AT_FDCWD, path, 0, status); }
int __fstat(int file, struct stat *status) { return status_of(file, "", AT_EMPTY_PATH, status); }
