/* For C that is handed values of the closure language. docs/closures.md gives their layout. */
#ifndef _ISACC_CLOSURES_H
#define _ISACC_CLOSURES_H

#define __CLOSURE_LARGER(a, b) ((a) > (b) ? (a) : (b))
#define __CLOSURE_BITS \
    __CLOSURE_LARGER(__ISACC_WORD_BITS__, __CHAR_BIT__ * __CLOSURE_LARGER(sizeof(void *), sizeof(void (*)(void))))

/* An `Int`, and any other word of a closure or of data. */
typedef _BitInt(__CLOSURE_BITS) closure_int;

/* A `String` as a closure takes and gives it. A null character follows the others. */
struct closure_string {
    closure_int length;
    char characters[];
};

/* The first address of the heap that is not in use. */
extern char *heap_start;

/* Adds an owner to a closure, a string or a value of a recursive type; and takes one away. */
void closure_retain(void *object);
void closure_release(void *object);

#endif
