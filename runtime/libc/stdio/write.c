/* Writing to streams. A file grows on the heap, and a gap left by seeking past its end reads as zeros. */
#include <errno.h>
#include <isacc/stream.h>
#include <isacc/system.h>
#include <stdlib.h>
#include <string.h>

static int make_room(File *file, size_t size)
{
    /* Doubling keeps many small writes cheap; near the end of memory, what is needed has to do. */
    size_t capacity = size + size;
    char *data = capacity > size ? realloc(file->data, capacity) : NULL;
    if (!data)
        data = realloc(file->data, capacity = size);
    if (!data)
        return 0;
    file->data = data;
    file->capacity = capacity;
    return 1;
}

char *__stream_reserve(FILE *stream, size_t size)
{
    File *file = stream->file;
    size_t start = stream->flags & STREAM_APPENDS ? file->size : stream->position, end = start + size;
    if (end < start || (end > file->capacity && !make_room(file, end))) {
        stream->flags |= STREAM_FAILED;
        errno = ENOSPC;
        return NULL;
    }
    if (start > file->size)
        memset(file->data + file->size, 0, start - file->size);
    if (end > file->size)
        file->size = end;
    stream->position = end;
    return file->data + start;
}

static int write_all(FILE *stream, const char *data, size_t size)
{
    if (!__stream_allows(stream, STREAM_WRITES))
        return 0;
    if (stream->file && size) {
        char *space = __stream_reserve(stream, size);
        return space && memcpy(space, data, size);
    }
    for (; size; size--) {
        if (stream == stderr)
            __write_error(*data++);
        else
            putchar(*data++);
    }
    return 1;
}

size_t fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
    return size && write_all(stream, data, size * count) ? count : 0;
}

int fputs(const char *text, FILE *stream)
{
    return write_all(stream, text, strlen(text)) ? 1 : EOF;
}

int fputc(int character, FILE *stream)
{
    char unit = character;
    return write_all(stream, &unit, 1) ? (int)(unsigned char)unit : EOF;
}

int putc(int character, FILE *stream)
{
    return fputc(character, stream);
}
