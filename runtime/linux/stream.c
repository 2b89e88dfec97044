/* The state of a stream: its buffer, its flags and its position. */
#include "stream.h"

static unsigned char input[PUSHBACK + BUFFER_SIZE], output[PUSHBACK + BUFFER_SIZE], errors[PUSHBACK + BUFFER_SIZE];

FILE __stdin = {.buffer = input + PUSHBACK, .descriptor = 0, .flags = STREAM_READS};
FILE __stdout = {.buffer = output + PUSHBACK, .descriptor = 1, .flags = STREAM_WRITES, .next = &__stdin};
FILE __stderr = {.buffer = errors + PUSHBACK, .descriptor = 2, .flags = STREAM_WRITES | STREAM_SETTLED,
                 .buffering = _IONBF, .next = &__stdout};

FILE *stdin = &__stdin;
FILE *stdout = &__stdout;
FILE *stderr = &__stderr;

size_t __stream_send(FILE *stream, const unsigned char *data, size_t size)
{
    size_t sent = 0;
    while (sent < size) {
        long count = CHECKED(write, stream->descriptor, data + sent, size - sent);
        if (count <= 0) {
            stream->flags |= STREAM_FAILED;
            break;
        }
        sent += count;
    }
    return sent;
}

int __stream_empty(FILE *stream)
{
    size_t waiting = stream->write_next ? stream->write_next - stream->buffer : 0;
    long ahead = stream->read_end - stream->read_next;
    stream->write_next = stream->write_end = NULL;
    /* What came from a pipe cannot be given back, so it is kept. */
    if (!ahead || CALL(lseek, stream->descriptor, -ahead, SEEK_CUR) != -ESPIPE)
        stream->read_next = stream->read_end = NULL;
    return __stream_send(stream, stream->buffer, waiting) == waiting ? 0 : EOF;
}

static int flush_all(void)
{
    int result = 0;
    for (FILE *stream = &__stderr; stream; stream = stream->next)
        result |= stream->write_next ? __stream_empty(stream) : 0;
    return result;
}

int __stream_turn(FILE *stream, int direction)
{
    enum { TIOCGWINSZ = 0x5413 };
    if (!(stream->flags & direction)) {
        stream->flags |= STREAM_FAILED;
        errno = EBADF;
        return 0;
    }
    unsigned short size[4];
    if (!(stream->flags & STREAM_SETTLED))
        stream->buffering = CALL(ioctl, stream->descriptor, TIOCGWINSZ, size) ? _IOFBF : _IOLBF;
    stream->flags |= STREAM_SETTLED;
    if (direction == STREAM_READS)
        return !stream->write_next || !__stream_empty(stream);
    if (!stream->write_next) {
        __stream_empty(stream);
        stream->read_next = stream->read_end = NULL;
        stream->write_next = stream->buffer;
        stream->write_end = stream->buffer + (stream->buffering == _IOFBF ? BUFFER_SIZE : 0);
        __flush_at_exit = flush_all;
    }
    return 1;
}

int fflush(FILE *stream) { return stream ? __stream_empty(stream) : flush_all(); }
int feof(FILE *stream) { return (stream->flags & STREAM_AT_END) != 0; }
int ferror(FILE *stream) { return (stream->flags & STREAM_FAILED) != 0; }
void clearerr(FILE *stream) { stream->flags &= ~(STREAM_AT_END | STREAM_FAILED); }
int fileno(FILE *stream) { return stream->descriptor; }

/* The stream's own buffer serves in every mode. */
int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    (void)buffer, (void)size;
    if ((mode != _IOFBF && mode != _IOLBF && mode != _IONBF) || __stream_empty(stream))
        return EOF;
    stream->buffering = mode;
    stream->flags |= STREAM_SETTLED;
    return 0;
}

void setbuf(FILE *stream, char *buffer) { setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ); }

long ftell(FILE *stream)
{
    int origin = stream->flags & STREAM_APPENDS && stream->write_next ? SEEK_END : SEEK_CUR;
    long position = CHECKED(lseek, stream->descriptor, 0, origin);
    if (position < 0)
        return -1;
    return position + (stream->write_next ? stream->write_next - stream->buffer : stream->read_next - stream->read_end);
}

int fseek(FILE *stream, long offset, int origin)
{
    if (__stream_empty(stream) || CHECKED(lseek, stream->descriptor, offset, origin) < 0)
        return -1;
    stream->flags &= ~STREAM_AT_END;
    return 0;
}

void rewind(FILE *stream)
{
    fseek(stream, 0, SEEK_SET);
    stream->flags &= ~(STREAM_AT_END | STREAM_FAILED);
}

int fgetpos(FILE *stream, fpos_t *position) { return (position->__offset = ftell(stream)) < 0; }
int fsetpos(FILE *stream, const fpos_t *position) { return fseek(stream, position->__offset, SEEK_SET); }
