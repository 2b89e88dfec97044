/* Streams, and the files in RAM that they read and write. Nothing is buffered. */
#ifndef _ISACC_STREAM_H
#define _ISACC_STREAM_H

#include <stdio.h>

typedef struct File {
    struct File *next;
    char *name;
    char *data;
    size_t size, capacity;
    /* One for the name, and one for each open stream. */
    int references;
} File;

enum {
    STREAM_READS = 1,
    STREAM_WRITES = 2,
    STREAM_APPENDS = 4,
    STREAM_AT_END = 8,
    STREAM_FAILED = 16,
    STREAM_PUSHED_BACK = 32,
};

struct __stream {
    /* NULL for the console. */
    File *file;
    size_t position;
    unsigned char flags;
    unsigned char pushed_back;
};

/* Whether the stream's mode has `permission`. If not, the stream has failed. */
int __stream_allows(FILE *, int permission);

/* Moves a stream on a file past `size` units and returns where to write them, or fails and returns NULL. */
char *__stream_reserve(FILE *, size_t size);

#endif
