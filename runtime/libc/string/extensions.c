/* The rarer string functions of POSIX, BSD and GNU. */
#define _GNU_SOURCE
#include <ctype.h>
#include <string.h>

void *memccpy(void *to, const void *from, int stop, size_t size)
{
    const char *found = memchr(from, stop, size);
    size_t length = found ? (size_t)(found - (const char *)from) + 1 : size;
    memcpy(to, from, length);
    return found ? (char *)to + length : NULL;
}

void *memmem(const void *block, size_t size, const void *wanted, size_t length)
{
    for (const char *next = block; size >= length; size--, next++) {
        if (!memcmp(next, wanted, length))
            return (void *)next;
    }
    return NULL;
}

void *memrchr(const void *block, int wanted, size_t size)
{
    for (const unsigned char *start = block; size--;) {
        if (start[size] == (unsigned char)wanted)
            return (void *)(start + size);
    }
    return NULL;
}

char *stpncpy(char *to, const char *from, size_t size)
{
    char *end = memchr(strncpy(to, from, size), 0, size);
    return end ? end : to + size;
}

char *strcasestr(const char *text, const char *wanted)
{
    for (;; text++) {
        size_t matched = 0;
        while (wanted[matched] && tolower((unsigned char)wanted[matched]) == tolower((unsigned char)text[matched]))
            matched++;
        if (!wanted[matched])
            return (char *)text;
        if (!text[matched])
            return NULL;
    }
}

char *strchrnul(const char *text, int wanted)
{
    while (*text && *text != (char)wanted)
        text++;
    return (char *)text;
}

/* Copies what fits with a terminator, and returns the length of the whole. */
static size_t copy_within(char *to, const char *from, size_t size)
{
    if (size) {
        *to = 0;
        strncat(to, from, size - 1);
    }
    return strlen(from);
}

size_t strlcpy(char *to, const char *from, size_t size)
{
    return copy_within(to, from, size);
}

size_t strlcat(char *to, const char *from, size_t size)
{
    const char *end = memchr(to, 0, size);
    size_t length = end ? (size_t)(end - to) : size;
    return length + copy_within(to + length, from, size - length);
}
