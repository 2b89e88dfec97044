/* Searching and splitting strings. Sets of characters are scanned, not tabulated, because `char` may have 32 bits. */
#include <string.h>

void *memchr(const void *block, int wanted, size_t size)
{
    for (const unsigned char *next = block; size; size--, next++) {
        if (*next == (unsigned char)wanted)
            return (void *)next;
    }
    return NULL;
}

char *strchr(const char *text, int wanted)
{
    for (; *text != (char)wanted; text++) {
        if (!*text)
            return NULL;
    }
    return (char *)text;
}

char *strrchr(const char *text, int wanted)
{
    const char *last = NULL;
    do {
        if (*text == (char)wanted)
            last = text;
    } while (*text++);
    return (char *)last;
}

char *strstr(const char *text, const char *wanted)
{
    for (;; text++) {
        size_t matched = 0;
        while (wanted[matched] && wanted[matched] == text[matched])
            matched++;
        if (!wanted[matched])
            return (char *)text;
        if (!text[matched])
            return NULL;
    }
}

size_t strspn(const char *text, const char *set)
{
    size_t length = 0;
    while (text[length] && strchr(set, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *set)
{
    size_t length = 0;
    while (!strchr(set, text[length]))
        length++;
    return length;
}

char *strpbrk(const char *text, const char *set)
{
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

/* Ends `text` at its first separator, and stores what follows, or NULL. */
static char *split(char *text, const char *separators, char **rest)
{
    *rest = text ? strpbrk(text, separators) : NULL;
    if (*rest)
        *(*rest)++ = 0;
    return text;
}

static char *next_token(char *text, const char *separators, char **rest)
{
    if (!text)
        text = *rest;
    if (text)
        text += strspn(text, separators);
    return split(text && *text ? text : NULL, separators, rest);
}

char *strsep(char **rest, const char *separators) { return split(*rest, separators, rest); }
char *strtok_r(char *text, const char *separators, char **rest) { return next_token(text, separators, rest); }

char *strtok(char *text, const char *separators)
{
    static char *rest;
    return next_token(text, separators, &rest);
}
