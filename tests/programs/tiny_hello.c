/* A string in data memory, forwards and backwards. */
#include <stdio.h>

static char text[] = "Hello, CPU";

int main(void)
{
    char *next = text;
    while (*next)
        putchar(*next++);
    putchar('\n');
    while (next != text)
        putchar(*--next);
    putchar('\n');
    return 0;
}
