/* The library beyond ISO C, which a feature macro asks for, and its less used headers. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static void search(void)
{
    static const char text[] = "One two, one TWO";
    printf("%s|%s|", (char *)memmem(text, sizeof text, "two", 3), (char *)memrchr(text, 'o', sizeof text));
    printf("%s|%s|%d\n", strcasestr(text, "E tWo"), strchrnul(text, 'z'), !memmem(text, 5, "two", 3));
}

static void copy(void)
{
    char small[6];
    printf("%d ", (int)strlcpy(small, "abc", sizeof small));
    printf("%d ", (int)strlcat(small, "defg", sizeof small));
    printf("%s ", small);
    printf("%d ", (int)((char *)memccpy(small, "x:y", ':', 3) - small));
    printf("%d ", (int)(stpncpy(small + 2, "z", 3) - small));
    puts(small);
}

static void lines(void)
{
    char *line = NULL;
    size_t size = 0;
    FILE *file = tmpfile();
    fputs("a line that outgrows its first room\n\nlast", file);
    rewind(file);
    for (ssize_t length; (length = getline(&line, &size, file)) >= 0;)
        printf("%d %s", (int)length, line);
    fclose(file);
    free(line);
    putchar('\n');
}

static void wide(void)
{
    wchar_t text[12] = L" ab,", *rest;
    wcsncat(text, L"cd efg", 4);
    printf("%d", (int)(wcsstr(text, L"cd") - text));
    for (wchar_t *word = wcstok(text, L" ,", &rest); word; word = wcstok(NULL, L" ,", &rest))
        printf(" %c%d", (int)towupper(*word), (int)wcslen(word));
    printf(" %d\n", iswalpha(0x141) || !iswdigit(L'7'));
}

int main(void)
{
    search();
    copy();
    lines();
    wide();
    void *memory;
    return posix_memalign(&memory, 64, 1) || (size_t)memory % 64 || posix_memalign(&memory, 48, 1) != EINVAL;
}
