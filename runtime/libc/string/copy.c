/* Measuring and copying strings. */
#include <string.h>

size_t strlen(const char *text)
{
    const char *end = text;
    while (*end)
        end++;
    return end - text;
}

static size_t bounded_length(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

size_t strnlen(const char *text, size_t limit)
{
    return bounded_length(text, limit);
}

/* Returns the end of the copy. */
static char *copy(char *to, const char *from)
{
    while ((*to = *from++))
        to++;
    return to;
}

char *stpcpy(char *to, const char *from)
{
    return copy(to, from);
}

char *strcpy(char *to, const char *from)
{
    copy(to, from);
    return to;
}

char *strcat(char *to, const char *from)
{
    copy(to + strlen(to), from);
    return to;
}

char *strncpy(char *to, const char *from, size_t size)
{
    for (char *next = to; size; size--) {
        if ((*next++ = *from))
            from++;
    }
    return to;
}

char *strncat(char *to, const char *from, size_t limit)
{
    char *end = to + strlen(to);
    for (; limit && *from; limit--)
        *end++ = *from++;
    *end = 0;
    return to;
}

size_t strxfrm(char *to, const char *from, size_t size)
{
    size_t length = strlen(from);
    if (length < size)
        copy(to, from);
    return length;
}

void *mempcpy(void *to, const void *from, size_t size) { return (char *)memcpy(to, from, size) + size; }
void bcopy(const void *from, void *to, size_t size) { memmove(to, from, size); }
void bzero(void *to, size_t size) { memset(to, 0, size); }
