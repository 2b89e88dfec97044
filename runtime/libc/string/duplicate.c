/* Copying strings to the heap. */
#include <stdlib.h>
#include <string.h>

static char *duplicate(const char *text, size_t length)
{
    char *copy = malloc(length + 1);
    if (!copy)
        return NULL;
    copy[length] = 0;
    return memcpy(copy, text, length);
}

char *strdup(const char *text)
{
    return duplicate(text, strlen(text));
}

char *strndup(const char *text, size_t limit)
{
    const char *end = memchr(text, 0, limit);
    return duplicate(text, end ? (size_t)(end - text) : limit);
}
