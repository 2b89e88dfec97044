/*
 * Objects of the closure language. The front end passes every value, pointers too, as a word, and calls the small
 * functions here in the knowledge that the optimizer inlines them where that pays.
 */
#include <isacc/closures.h>
#include <isacc/system.h>

typedef unsigned _BitInt(__CLOSURE_BITS) Word;
typedef unsigned _BitInt(__CLOSURE_BITS >= 64 ? __CLOSURE_BITS / 2 : __CLOSURE_BITS) Count;

/* It lies before the object. crates/lang-scheme/src/lower/objects.rs lays it out too. */
typedef struct {
    /* The number of owners; or the size of a free block; or the link of an object that waits to be freed. */
    Count count;
    unsigned short kind;
    /* The size of the block before, if that is free; see heap.c. */
    unsigned short free_before;
} Header;

enum { HEADER = (sizeof(Header) + sizeof(Word) - 1) / sizeof(Word) };

/* The front end numbers the other kinds. */
enum { STRING, LITERAL };

#define WORDS(word) ((Word *)(size_t)(word))
#define WORD(pointer) ((Word)(size_t)(pointer))

static inline Header *header(Word *object)
{
    return (Header *)(object - HEADER);
}

/* From the front end: the source file's name, and whether --heap-stats was given. */
extern const char __closure_file[], __closure_counts;
extern void _Closure_destroy(Word object), _Closure_program(void);

/* A place is the text of a line and a column. */
extern _Noreturn void __closure_fail(Word place, Word message) __attribute__((cold));
extern _Noreturn void __closure_freed_twice(void) __attribute__((cold));
extern void __closure_flush(void);
extern void __closure_write_number(unsigned long number);

/* Sizes count words, leave out the header, and are at least two. */
extern Word __closure_allocate(Word size, Word kind, Word place);
extern void __closure_free(Word object, Word size);
extern void __closure_release(Word object);

/* The space for the heap, which is never given back; and its size in units. */
extern void *__closure_reserve(size_t *size);
