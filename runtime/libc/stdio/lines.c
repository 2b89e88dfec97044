/* Reading lines of any length. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

/* Makes room for a character at `length`, and for a terminator after it. */
static int make_room(char **line, size_t *size, size_t length)
{
    enum { LEAST_GROWTH = 16 };
    if (*line && *size > length + 1)
        return 1;
    size_t wanted = length + length / 2 + LEAST_GROWTH;
    char *larger = wanted > length ? realloc(*line, wanted) : NULL;
    if (!larger)
        return 0;
    *line = larger;
    *size = wanted;
    return 1;
}

static ssize_t read_until(char **line, size_t *size, unsigned char delimiter, FILE *stream)
{
    size_t length = 0;
    for (int character = EOF; character != (int)delimiter; (*line)[length++] = character) {
        if (!make_room(line, size, length))
            return -1;
        if ((character = fgetc(stream)) == EOF)
            break;
    }
    (*line)[length] = 0;
    return length ? (ssize_t)length : -1;
}

ssize_t getdelim(char **line, size_t *size, int end, FILE *stream) { return read_until(line, size, end, stream); }
ssize_t getline(char **line, size_t *size, FILE *stream) { return read_until(line, size, '\n', stream); }

char *gets(char *line)
{
    char *next = line;
    int character;
    while ((character = getchar()) != EOF && character != '\n')
        *next++ = character;
    if (character == EOF && next == line)
        return NULL;
    *next = 0;
    return line;
}
