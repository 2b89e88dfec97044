/* Reading from streams and writing to them. */
#include <stdlib.h>
#include <string.h>

#include "stream.h"

static size_t write_slowly(FILE *stream, const unsigned char *data, size_t size)
{
    if (!__stream_turn(stream, STREAM_WRITES))
        return 0;
    size_t room = stream->buffer + BUFFER_SIZE - stream->write_next;
    if (size > room || stream->buffering == _IONBF) {
        if (__stream_empty(stream))
            return 0;
        if (size >= BUFFER_SIZE || stream->buffering == _IONBF)
            return __stream_send(stream, data, size);
        __stream_turn(stream, STREAM_WRITES);
    }
    memcpy(stream->write_next, data, size);
    stream->write_next += size;
    return stream->buffering == _IOLBF && memchr(data, '\n', size) && __stream_empty(stream) ? 0 : size;
}

static size_t write_bytes(FILE *stream, const void *data, size_t size)
{
    if (stream->write_next >= stream->write_end || size > (size_t)(stream->write_end - stream->write_next))
        return write_slowly(stream, data, size);
    memcpy(stream->write_next, data, size);
    stream->write_next += size;
    return size;
}

static __attribute__((noinline)) int put_slowly(FILE *stream, unsigned char byte)
{
    return write_slowly(stream, &byte, 1) ? byte : EOF;
}

int fputc(int character, FILE *stream)
{
    return stream->write_next < stream->write_end ? *stream->write_next++ = character : put_slowly(stream, character);
}

size_t fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
    size_t total = size * count, written = total ? write_bytes(stream, data, total) : 0;
    return !total ? 0 : written == total ? count : written / size;
}

int fputs(const char *text, FILE *stream)
{
    size_t length = strlen(text);
    return write_bytes(stream, text, length) == length ? 1 : EOF;
}

int putc(int character, FILE *stream) { return fputc(character, stream); }
int putchar(int character) { return fputc(character, stdout); }
int puts(const char *text) { return fputs(text, stdout) == EOF || fputc('\n', stdout) == EOF ? EOF : 1; }

/* Reads once from the file, past the buffer. Returns 0 at the end and after a failure. */
static size_t receive(FILE *stream, unsigned char *place, size_t size)
{
    if (!__stream_turn(stream, STREAM_READS) || stream->flags & STREAM_AT_END)
        return 0;
    /* A prompt must be seen before its answer is awaited. */
    if (stdout->buffering == _IOLBF && stdout->write_next)
        __stream_empty(stdout);
    long count = CHECKED(read, stream->descriptor, place, size);
    if (count > 0)
        return count;
    stream->flags |= count ? STREAM_FAILED : STREAM_AT_END;
    return 0;
}

/* Returns how many bytes the buffer holds, after filling it if it was empty. */
static size_t available(FILE *stream)
{
    if (stream->read_next == stream->read_end) {
        size_t count = receive(stream, stream->buffer, stream->buffering == _IONBF ? 1 : BUFFER_SIZE);
        stream->read_next = count ? stream->buffer : NULL;
        stream->read_end = count ? stream->buffer + count : NULL;
    }
    return stream->read_end - stream->read_next;
}

int fgetc(FILE *stream) { return stream->read_next != stream->read_end || available(stream) ? *stream->read_next++ : EOF; }
int getc(FILE *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(stdin); }
int __read_input(void) { return fgetc(stdin); }

int ungetc(int character, FILE *stream)
{
    if (character == EOF || (!stream->read_next && !__stream_turn(stream, STREAM_READS)))
        return EOF;
    if (!stream->read_next)
        stream->read_next = stream->read_end = stream->buffer;
    if (stream->read_next == stream->buffer - PUSHBACK)
        return EOF;
    stream->flags &= ~STREAM_AT_END;
    return *--stream->read_next = character;
}

/* Moves up to `most` bytes out of the buffer, but none past a `stop` that is not EOF. */
static size_t take(FILE *stream, char *place, size_t most, int stop)
{
    size_t count = available(stream);
    count = count < most ? count : most;
    unsigned char *found = stop == EOF ? NULL : memchr(stream->read_next, stop, count);
    count = found ? (size_t)(found + 1 - stream->read_next) : count;
    memcpy(place, stream->read_next, count);
    stream->read_next += count;
    return count;
}

size_t fread(void *data, size_t size, size_t count, FILE *stream)
{
    size_t total = size * count, done = 0;
    for (size_t more = 1; more && done < total; done += more) {
        int is_direct = stream->read_next == stream->read_end && (total - done >= BUFFER_SIZE || stream->buffering == _IONBF);
        more = is_direct ? receive(stream, (unsigned char *)data + done, total - done)
                         : take(stream, (char *)data + done, total - done, EOF);
    }
    return !total ? 0 : done == total ? count : done / size;
}

/* Reads up to `most` bytes, and stops after `stop`. */
static size_t read_until(FILE *stream, char *place, size_t most, int stop)
{
    size_t done = 0;
    for (size_t more = 1; more && done < most && (!done || (unsigned char)place[done - 1] != stop); done += more)
        more = take(stream, place + done, most - done, stop);
    return done;
}

char *fgets(char *line, int size, FILE *stream)
{
    size_t length = size > 1 ? read_until(stream, line, size - 1, '\n') : 0;
    if (!length && size != 1)
        return NULL;
    line[length] = 0;
    return line;
}

ssize_t getdelim(char **line, size_t *size, int delimiter, FILE *stream)
{
    size_t length = 0, more;
    do {
        if (!*line || *size < length + 2) {
            char *larger = realloc(*line, 2 * length + 128);
            if (!larger)
                return -1;
            *line = larger;
            *size = 2 * length + 128;
        }
        length += more = read_until(stream, *line + length, *size - length - 1, (unsigned char)delimiter);
    } while (more && (*line)[length - 1] != (char)delimiter);
    (*line)[length] = 0;
    return length ? (ssize_t)length : -1;
}

ssize_t getline(char **line, size_t *size, FILE *stream) { return getdelim(line, size, '\n', stream); }
