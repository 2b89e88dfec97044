/* Where formatted text goes, and how one conversion is padded to its width. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <isacc/size.h>

#ifdef __ISACC_LINUX__
/* Text for a stream gathers in a chunk of memory first. */
typedef struct __stream *Destination;
#define TO_MEMORY NULL
enum { OUTPUT_CHUNK = 256 };
#else
typedef int Destination;
enum { TO_MEMORY, TO_STANDARD_OUTPUT, TO_STANDARD_ERROR };
#endif

enum {
    FLAG_LEFT = 1,
    FLAG_ZEROS = 2,
    FLAG_PLUS = 4,
    FLAG_SPACE = 8,
    FLAG_ALTERNATE = 16,
};

typedef struct {
    Destination destination;
    /* For memory: text past `room` is counted and dropped. */
    char *next;
    size_t room;
    int count;

    /* The conversion in progress. `width` counts down as it is filled; a missing precision is negative. */
    int flags, width, precision;
} Output;

/* Under Linux: writes the chunk to the stream, or fails and gives up the destination. */
void __output_drain(Output *);
void __output_put(Output *, int character);
void __output_repeat(Output *, int character, int count);

/* Starts a field whose body has `length` characters: any spaces, the sign if not 0, the prefix, and any zeros. */
void __output_open(Output *, int sign, const char *prefix, int length);

void __output_float(Output *, double value, int conversion);

static inline int sign_for(const Output *output, int negative)
{
    return negative ? '-' : output->flags & FLAG_PLUS ? '+' : output->flags & FLAG_SPACE ? ' ' : 0;
}

/* `letter_case` is any letter in the wanted case. */
static inline int digit_character(int digit, int letter_case)
{
    return digit + (digit < 10 ? '0' : (letter_case >= 'a' ? 'a' : 'A') - 10);
}

#endif
