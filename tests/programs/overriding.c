/* A program's own definition of a library function replaces the library's, and leaves its neighbours in place. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rand(void)
{
    return 4;
}

size_t strlen(const char *text)
{
    return *text ? 1 + strlen(text + 1) : 0;
}

int main(void)
{
    static const char *volatile word = "dice";
    char text[12];
    srand(1);
    strcat(strcpy(text, word), word);
    printf("%d %s %d\n", rand(), text, (int)strlen(text));
    return 0;
}
