/*
 * The console. All standard output passes through `putchar`, and all input through `__read_input`, so a program on a
 * board without ports gets the rest of <stdio.h> by defining those.
 */
#include <isacc/system.h>

#include "port.h"

int putchar(int character)
{
#ifdef __ISACC_OUTPUT__
    PORT(__ISACC_OUTPUT__) = (unsigned char)character;
#endif
    return (unsigned char)character;
}

int puts(const char *text)
{
    while (*text)
        putchar(*text++);
    putchar('\n');
    return 1;
}

void __write_error(char character)
{
#ifdef __ISACC_ERROR__
    PORT(__ISACC_ERROR__) = (unsigned char)character;
#else
    putchar(character);
#endif
}

void __write_error_text(const char *text)
{
    while (*text)
        __write_error(*text++);
}

int __read_input(void)
{
#ifdef __ISACC_INPUT__
    __ISACC_WORD_TYPE__ character = PORT(__ISACC_INPUT__);
    if (character != PORT_EXHAUSTED)
        return (unsigned char)character;
#endif
    return -1;
}
