/* The state of a stream: its flags and its position. */
#include <errno.h>
#include <isacc/stream.h>
#include <limits.h>

FILE __stdin = {.flags = STREAM_READS};
FILE __stdout = {.flags = STREAM_WRITES};
FILE __stderr = {.flags = STREAM_WRITES};

int __stream_allows(FILE *stream, int permission)
{
    if (stream->flags & permission)
        return 1;
    stream->flags |= STREAM_FAILED;
    errno = EBADF;
    return 0;
}

int feof(FILE *stream) { return (stream->flags & STREAM_AT_END) != 0; }
int ferror(FILE *stream) { return (stream->flags & STREAM_FAILED) != 0; }
void clearerr(FILE *stream) { stream->flags &= ~(STREAM_AT_END | STREAM_FAILED); }

/* Every write has reached its destination by the time it returns, which satisfies any request about buffers. */
int fflush(FILE *stream)
{
    (void)stream;
    return 0;
}

int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    (void)stream, (void)buffer, (void)size;
    return mode != _IOFBF && mode != _IOLBF && mode != _IONBF;
}

void setbuf(FILE *stream, char *buffer)
{
    (void)stream, (void)buffer;
}

static int fail(int error)
{
    errno = error;
    return -1;
}

long ftell(FILE *stream)
{
    if (!stream->file)
        return fail(ESPIPE);
    return (long)stream->position - ((stream->flags & STREAM_PUSHED_BACK) != 0);
}

int fseek(FILE *stream, long offset, int origin)
{
    if (!stream->file)
        return fail(ESPIPE);
    if (origin < SEEK_SET || origin > SEEK_END)
        return fail(EINVAL);
    unsigned long position = offset;
    position += origin == SEEK_CUR ? (unsigned long)ftell(stream) : origin == SEEK_END ? stream->file->size : 0;
    if (position > LONG_MAX || position != (size_t)position)
        return fail(EINVAL);
    stream->position = position;
    stream->flags &= ~(STREAM_AT_END | STREAM_PUSHED_BACK);
    return 0;
}

void rewind(FILE *stream)
{
    fseek(stream, 0, SEEK_SET);
    clearerr(stream);
}

int fgetpos(FILE *stream, fpos_t *position) { return (*position = ftell(stream)) < 0; }
int fsetpos(FILE *stream, const fpos_t *position) { return fseek(stream, *position, SEEK_SET); }
