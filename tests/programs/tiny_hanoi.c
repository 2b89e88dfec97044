/* Shallow recursion with four arguments that live across calls. */
#include <stdio.h>

static volatile unsigned char discs = 4;

static void move(unsigned char count, char from, char to, char spare)
{
    if (!count)
        return;
    move(count - 1, from, spare, to);
    putchar(from);
    putchar(to);
    putchar(count == 1 ? ' ' : '\n');
    move(count - 1, spare, to, from);
}

int main(void)
{
    move(discs, 'A', 'C', 'B');
    putchar('.');
    putchar('\n');
    return 0;
}
