/* The character sink under the printf family. It switches on the destination, so it needs no function pointer. */
#include "output.h"

#include <isacc/system.h>

typedef struct __stream FILE;

extern int putchar(int);
extern size_t fwrite(const void *, size_t, size_t, FILE *);

#ifdef __ISACC_LINUX__
void __output_drain(Output *output)
{
    size_t size = OUTPUT_CHUNK - output->room;
    output->next -= size;
    output->room = OUTPUT_CHUNK;
    if (fwrite(output->next, 1, size, output->destination) != size)
        output->destination = TO_MEMORY;
}
#endif

void __output_put(Output *output, int character)
{
    output->count++;
    output->width--;
#ifdef __ISACC_LINUX__
    if (!output->room && output->destination)
        __output_drain(output);
#else
    if (output->destination == TO_STANDARD_OUTPUT)
        putchar(character);
    else if (output->destination == TO_STANDARD_ERROR)
        __write_error(character);
    else
#endif
    if (output->room) {
        output->room--;
        *output->next++ = character;
    }
}

void __output_repeat(Output *output, int character, int count)
{
    for (; count > 0; count--)
        __output_put(output, character);
}

void __output_open(Output *output, int sign, const char *prefix, int length)
{
    int padding = output->width - length - (sign != 0);
    for (const char *next = prefix; *next; next++)
        padding--;
    if (output->flags & FLAG_LEFT)
        padding = 0;
    if (!(output->flags & FLAG_ZEROS)) {
        __output_repeat(output, ' ', padding);
        padding = 0;
    }
    if (sign)
        __output_put(output, sign);
    while (*prefix)
        __output_put(output, *prefix++);
    __output_repeat(output, '0', padding);
}
