/*
 * The heap's share of the space between the linker's symbols. It grows upwards, and stops short of a descending stack
 * by a sixteenth of the space. An ascending stack keeps the lowest quarter.
 *
 * Positions are offsets from the start, because the end is address zero when RAM reaches the top of memory.
 */
#include <isacc/system.h>

extern char __heap_start[], __heap_end[];

static size_t used;

static size_t offset_of(const void *address)
{
    return (size_t)address - (size_t)__heap_start;
}

static size_t top_offset(void)
{
#ifdef __ISACC_STACK_GROWS_UP__
    return offset_of(__heap_end) / 4 + used;
#else
    return used;
#endif
}

static size_t room(void)
{
    size_t end = offset_of(__heap_end), top = top_offset();
    size_t stack = offset_of((const void *)__builtin_stack_pointer());
    /* A task's stack may be anywhere, even in a block from the heap. */
    int stack_is_above = stack >= top && stack <= end;
#ifdef __ISACC_STACK_GROWS_UP__
    return stack_is_above ? 0 : end - top;
#else
    size_t gap = (stack_is_above ? stack : end) - top, margin = end / 16;
    return gap > margin ? gap - margin : 0;
#endif
}

char *__heap_top(void)
{
    return (char *)((size_t)__heap_start + top_offset());
}

void *__heap_grow(size_t size)
{
    if (size > room())
        return NULL;
    void *space = __heap_top();
    used += size;
    return space;
}

void __heap_shrink(size_t size)
{
    used -= size;
}
