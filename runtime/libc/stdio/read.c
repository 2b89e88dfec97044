/* Reading from streams, with one character of pushback. */
#include <isacc/stream.h>
#include <isacc/system.h>

int fgetc(FILE *stream)
{
    if (stream->flags & STREAM_PUSHED_BACK) {
        stream->flags &= ~STREAM_PUSHED_BACK;
        return stream->pushed_back;
    }
    if (!__stream_allows(stream, STREAM_READS))
        return EOF;
    int character = EOF;
    if (!stream->file)
        character = __read_input();
    else if (stream->position < stream->file->size)
        return (unsigned char)stream->file->data[stream->position++];
    if (character == EOF)
        stream->flags |= STREAM_AT_END;
    return character;
}

int getc(FILE *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(stdin); }

int ungetc(int character, FILE *stream)
{
    if (character == EOF || stream->flags & STREAM_PUSHED_BACK)
        return EOF;
    stream->flags = (stream->flags & ~STREAM_AT_END) | STREAM_PUSHED_BACK;
    return stream->pushed_back = character;
}

char *fgets(char *line, int size, FILE *stream)
{
    int length = 0, character = 0;
    while (length < size - 1 && character != '\n' && (character = fgetc(stream)) != EOF)
        line[length++] = character;
    if (size < 1 || (character == EOF && !length))
        return NULL;
    line[length] = 0;
    return line;
}

size_t fread(void *data, size_t size, size_t count, FILE *stream)
{
    char *next = data;
    size_t items = 0;
    for (; size && items < count; items++) {
        for (size_t left = size; left; left--) {
            int character = fgetc(stream);
            /* Where `char` is as wide as `int`, EOF is also a character. */
            if (character == EOF && (stream->flags & STREAM_AT_END || !(stream->flags & STREAM_READS)))
                return items;
            *next++ = character;
        }
    }
    return items;
}
