/* Standard output for the board `circuit` of digital.cpu. C has no pointer to a port, so this uses the instruction. */
#include <stdio.h>

int putchar(int character)
{
    __asm__ volatile("out 15, %0" : : "r"(character));
    return (unsigned char)character;
}
