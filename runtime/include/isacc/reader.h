/* A string or stream read with one character of lookahead, so that scanf and strtol share their parsers. */
#ifndef _ISACC_READER_H
#define _ISACC_READER_H

#include <stdio.h>

typedef struct {
    /* The source is the stream, or else the string. */
    FILE *stream;
    const char *string;
    size_t consumed;
    /* The input seems to end once this many characters are consumed. */
    size_t limit;
    /* The value of `consumed` at the end of the longest valid number so far. */
    size_t accepted;
} Reader;

#define NO_LIMIT ((size_t)-1)

int __reader_peek(Reader *);
void __reader_advance(Reader *);
/* Consumes the next character if, in lower case, it is `wanted`. */
int __reader_take(Reader *, int wanted);
/* Consumes a digit and returns its value, or returns -1. */
int __reader_digit(Reader *, int base);
/* Consumes an optional sign, and returns whether it was a minus. */
int __reader_sign(Reader *);
void __reader_skip_space(Reader *);

/* Returns a number of the type whose greatest value is `greatest`, clamped as strtol and strtoul do. */
unsigned long long __read_integer(Reader *, int base, int is_signed, unsigned long long greatest);
double __read_double(Reader *);
float __read_single(Reader *);

static inline void start_number(Reader *reader, const char *string)
{
    *reader = (Reader){.string = string, .limit = NO_LIMIT};
    __reader_skip_space(reader);
}

static inline void finish_number(const Reader *reader, char **end)
{
    if (end)
        *end = (char *)reader->string + reader->accepted;
}

#endif
