/* In the "C" locale a multibyte character is one `char`, and its wide form has the same value. */
#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

wint_t btowc(int character) { return character == -1 ? WEOF : (unsigned char)character; }
int wctob(wint_t wide) { return wide == (unsigned char)wide ? (int)wide : -1; }
int mblen(const char *text, size_t size) { return mbtowc(NULL, text, size); }

int mbtowc(wchar_t *wide, const char *text, size_t size)
{
    if (!text)
        return 0;
    if (!size)
        return -1;
    if (wide)
        *wide = (unsigned char)*text;
    return *text != 0;
}

int wctomb(char *text, wchar_t wide)
{
    if (!text)
        return 0;
    if (wctob(wide) < 0) {
        errno = EILSEQ;
        return -1;
    }
    *text = wide;
    return 1;
}

size_t mbstowcs(wchar_t *wide, const char *text, size_t size)
{
    size_t length = 0;
    while ((!wide || length < size) && mbtowc(wide ? wide + length : NULL, text + length, 1))
        length++;
    return length;
}

size_t wcstombs(char *text, const wchar_t *wide, size_t size)
{
    size_t length = 0;
    for (char dropped; !text || length < size; length++) {
        if (wctomb(text ? text + length : &dropped, wide[length]) < 0)
            return -1;
        if (!wide[length])
            break;
    }
    return length;
}

int mbsinit(const mbstate_t *state)
{
    (void)state;
    return 1;
}

size_t mbrtowc(wchar_t *wide, const char *text, size_t size, mbstate_t *state)
{
    (void)state;
    return text && !size ? -2 : mbtowc(wide, text, size);
}

size_t wcrtomb(char *text, wchar_t wide, mbstate_t *state)
{
    (void)state;
    return text ? wctomb(text, wide) : 1;
}
