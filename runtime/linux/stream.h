/*
 * A stream has one buffer, which holds either what has been read ahead or what waits to be written. `getc` and `putc`
 * only compare two pointers; these are equal whenever anything more has to be done.
 */
#include <stdio.h>

#include "call.h"

enum {
    STREAM_READS = 1,
    STREAM_WRITES = 2,
    STREAM_APPENDS = 4,
    STREAM_AT_END = 8,
    STREAM_FAILED = 16,
    /* Its `buffering` is no longer to be chosen by whether it is a terminal. */
    STREAM_SETTLED = 32,

    BUFFER_SIZE = 8192,
    /* Room before the buffer for `ungetc`. */
    PUSHBACK = 8,
};

struct __stream {
    unsigned char *read_next, *read_end;
    /* `write_next` is NULL unless the buffer is for output. */
    unsigned char *write_next, *write_end;
    unsigned char *buffer;
    int descriptor;
    unsigned char flags, buffering;
    /* The list of all streams starts at `__stderr`. */
    FILE *next;
};

/* Writes what waits, or gives back what was read ahead. Returns 0 or EOF. */
int __stream_empty(FILE *);
/* Readies a stream for STREAM_READS or STREAM_WRITES. If its mode forbids that, it fails and this returns 0. */
int __stream_turn(FILE *, int direction);
/* Returns how many bytes were written; if not all, the stream has failed. */
size_t __stream_send(FILE *, const unsigned char *data, size_t size);
