/* Opening and closing streams. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "stream.h"

enum { AT_FDCWD = -100, ANYONE = 0666, OWNER = 0600 };

/* Returns the flags of `open`, or -1. */
static int flags_for(const char *mode)
{
    if (!*mode || !strchr("rwa", *mode))
        return __checked(-EINVAL);
    int flags = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    flags |= *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    return flags | (strchr(mode, 'x') ? O_EXCL : 0) | (strchr(mode, 'e') ? O_CLOEXEC : 0);
}

static FILE *attach(FILE *stream, int descriptor, int flags)
{
    int access = flags & O_ACCMODE;
    *stream = (FILE){.buffer = stream->buffer, .next = stream->next, .descriptor = descriptor};
    stream->flags = (access == O_WRONLY ? 0 : STREAM_READS) | (access == O_RDONLY ? 0 : STREAM_WRITES);
    stream->flags |= flags & O_APPEND ? STREAM_APPENDS : 0;
    if (flags & O_APPEND && access == O_WRONLY)
        CALL(lseek, descriptor, 0, SEEK_END);
    return stream;
}

static FILE *create(int descriptor, int flags)
{
    FILE *stream = malloc(sizeof *stream + PUSHBACK + BUFFER_SIZE);
    if (!stream)
        return NULL;
    stream->buffer = (unsigned char *)(stream + 1) + PUSHBACK;
    stream->next = __stdin.next;
    return __stdin.next = attach(stream, descriptor, flags);
}

static FILE *open_stream(const char *name, int flags, int permissions)
{
    int descriptor = flags < 0 ? -1 : CHECKED(openat, AT_FDCWD, name, flags, permissions);
    FILE *stream = descriptor < 0 ? NULL : create(descriptor, flags);
    if (!stream && descriptor >= 0)
        CALL(close, descriptor);
    return stream;
}

FILE *fopen(const char *name, const char *mode) { return open_stream(name, flags_for(mode), ANYONE); }

FILE *fdopen(int descriptor, const char *mode)
{
    int flags = flags_for(mode);
    return flags < 0 ? NULL : create(descriptor, flags);
}

int fclose(FILE *stream)
{
    int result = __stream_empty(stream);
    result |= CHECKED(close, stream->descriptor);
    *stream = (FILE){.buffer = stream->buffer, .next = stream->next, .descriptor = -1};
    for (FILE **link = &__stdin.next; *link; link = &(*link)->next) {
        if (*link == stream) {
            *link = stream->next;
            free(stream);
            break;
        }
    }
    return result;
}

/* The stream keeps its descriptor, so that other programs find a standard stream where they expect it. */
FILE *freopen(const char *name, const char *mode, FILE *stream)
{
    __stream_empty(stream);
    /* Text and binary modes are the same, and no other change of mode is offered. */
    if (!name)
        return stream;
    int flags = flags_for(mode), descriptor = flags < 0 ? -1 : CHECKED(openat, AT_FDCWD, name, flags, ANYONE);
    if (descriptor < 0) {
        int cause = errno;
        fclose(stream);
        errno = cause;
        return NULL;
    }
    if (stream->descriptor != descriptor && CALL(dup3, descriptor, stream->descriptor) >= 0) {
        CALL(close, descriptor);
        descriptor = stream->descriptor;
    }
    return attach(stream, descriptor, flags);
}

char *tmpnam(char *name)
{
    static char shared[L_tmpnam];
    static unsigned long long state;
    name = strcpy(name ? name : shared, "/tmp/isacc-????????");
    for (int tries = 0; tries < TMP_MAX; tries++) {
        struct timespec now = {0};
        CALL(clock_gettime, CLOCK_REALTIME, &now);
        state += now.tv_nsec + ((unsigned long long)CALL(getpid) << 32);
        for (char *letter = strchr(name, '-') + 1; *letter; letter++) {
            state = state * 6364136223846793005u + 1;
            *letter = 'a' + (unsigned)(state >> 40) % 26;
        }
        if (CALL(faccessat, AT_FDCWD, name) == -ENOENT)
            return name;
    }
    return NULL;
}

FILE *tmpfile(void)
{
    char name[L_tmpnam];
    FILE *stream = tmpnam(name) ? open_stream(name, O_RDWR | O_CREAT | O_EXCL, OWNER) : NULL;
    if (stream)
        CALL(unlinkat, AT_FDCWD, name);
    return stream;
}
