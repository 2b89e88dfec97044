/* Where the heap and the stack of the closure language may lie. */
#include "object.h"

extern void *malloc(size_t);
extern char __heap_start[], __heap_end[];

/* Distances within the heap must fit in a count. */
#define LARGEST_HEAP (sizeof(Count) < sizeof(size_t) ? (size_t)((Count)-1 / 2) * sizeof(Word) : (size_t)-1 / 2)

/* The words below the last check that calls which are not recursive may take, beside a share of the stack. */
enum { MARGIN = 96 };

static size_t stack_limit;

void *__closure_reserve(size_t *size)
{
    /* The rest is for the stack, and for C. */
    size_t share = ((size_t)__heap_end - (size_t)__heap_start) / 8 * 5;
    void *space = malloc(*size = share < LARGEST_HEAP ? share : LARGEST_HEAP);
    if (!space)
        *size = 0;
    return space;
}

void __closure_limit_stack(void)
{
    size_t stack = (size_t)__builtin_stack_pointer(), start = (size_t)__heap_start, space = (size_t)__heap_end - start;
    /* Nothing is known of a stack that the board puts elsewhere. */
    int is_known = stack - start <= space;
#ifdef __ISACC_STACK_GROWS_UP__
    size_t end = start + space / 4;
    stack_limit = is_known ? end - (end - stack) / 16 - MARGIN * sizeof(Word) : (size_t)-1;
#else
    size_t end = (size_t)__heap_top();
    stack_limit = is_known ? end + (stack - end) / 16 + MARGIN * sizeof(Word) : 0;
#endif
}

void __closure_check_stack(Word stack, Word place)
{
#ifdef __ISACC_STACK_GROWS_UP__
    if (stack > stack_limit)
#else
    if (stack < stack_limit)
#endif
        __closure_fail(place, WORD("the stack is exhausted"));
}
