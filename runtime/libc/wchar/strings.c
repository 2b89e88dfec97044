/* Wide strings. */
#include <string.h>
#include <wchar.h>

size_t wcslen(const wchar_t *text)
{
    return wcschr(text, 0) - text;
}

wchar_t *wcsncpy(wchar_t *to, const wchar_t *from, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        to[index] = *from;
        from += *from != 0;
    }
    return to;
}

int wcsncmp(const wchar_t *left, const wchar_t *right, size_t limit)
{
    size_t same = 0;
    while (same < limit && left[same] && left[same] == right[same])
        same++;
    return wmemcmp(left + same, right + same, same < limit);
}

wchar_t *wcschr(const wchar_t *text, wchar_t wanted)
{
    while (*text && *text != wanted)
        text++;
    return *text == wanted ? (wchar_t *)text : NULL;
}

wchar_t *wcsrchr(const wchar_t *text, wchar_t wanted)
{
    for (size_t index = wcslen(text) + 1; index--;) {
        if (text[index] == wanted)
            return (wchar_t *)text + index;
    }
    return NULL;
}

wchar_t *wcscat(wchar_t *to, const wchar_t *from)
{
    wcscpy(to + wcslen(to), from);
    return to;
}

wchar_t *wcsncat(wchar_t *to, const wchar_t *from, size_t limit)
{
    wchar_t *end = to + wcslen(to);
    for (; limit && *from; limit--)
        *end++ = *from++;
    *end = 0;
    return to;
}

wchar_t *wcsstr(const wchar_t *text, const wchar_t *wanted)
{
    for (size_t length = wcslen(wanted); wcsncmp(text, wanted, length); text++) {
        if (!*text)
            return NULL;
    }
    return (wchar_t *)text;
}

size_t wcsspn(const wchar_t *text, const wchar_t *set)
{
    size_t length = 0;
    while (text[length] && wcschr(set, text[length]))
        length++;
    return length;
}

size_t wcscspn(const wchar_t *text, const wchar_t *set)
{
    size_t length = 0;
    while (!wcschr(set, text[length]))
        length++;
    return length;
}

wchar_t *wcspbrk(const wchar_t *text, const wchar_t *set)
{
    text += wcscspn(text, set);
    return *text ? (wchar_t *)text : NULL;
}

wchar_t *wcstok(wchar_t *text, const wchar_t *separators, wchar_t **rest)
{
    if (!text && !(text = *rest))
        return NULL;
    text += wcsspn(text, separators);
    if ((*rest = wcspbrk(text, separators)))
        *(*rest)++ = 0;
    return *text ? text : NULL;
}

wchar_t *wmemset(wchar_t *to, wchar_t value, size_t count)
{
    while (count)
        to[--count] = value;
    return to;
}

int wmemcmp(const wchar_t *left, const wchar_t *right, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (left[index] != right[index])
            return left[index] < right[index] ? -1 : 1;
    }
    return 0;
}

wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count)
{
    for (; count; count--, text++) {
        if (*text == wanted)
            return (wchar_t *)text;
    }
    return NULL;
}

wchar_t *wcscpy(wchar_t *to, const wchar_t *from) { return wmemcpy(to, from, wcslen(from) + 1); }
int wcscmp(const wchar_t *left, const wchar_t *right) { return wcsncmp(left, right, -1); }
wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) { return memcpy(to, from, count * sizeof *to); }
wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) { return memmove(to, from, count * sizeof *to); }
