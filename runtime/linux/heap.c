/* The heap's bounds. The kernel's break runs ahead of the top in steps, and follows it back from afar. */
#include <isacc/system.h>

#include "call.h"

enum { STEP = 1 << 18, MOST_SPARE = 1 << 26 };

static char *top, *end, *untouched;

char *__heap_top(void)
{
    if (!top)
        top = end = untouched = (char *)CALL(brk, 0);
    return top;
}

char *__heap_untouched(void)
{
    __heap_top();
    return untouched;
}

static int move_end(size_t wanted)
{
    wanted = (wanted + STEP - 1) & -(size_t)STEP;
    if ((size_t)CALL(brk, wanted) != wanted)
        return 0;
    end = (char *)wanted;
    return 1;
}

void *__heap_grow(size_t size)
{
    char *space = __heap_top();
    if (size > (size_t)(end - top) && (size > (size_t)-STEP - (size_t)top || !move_end((size_t)top + size)))
        return NULL;
    top += size;
    untouched = top > untouched ? top : untouched;
    return space;
}

void __heap_shrink(size_t size)
{
    top -= size;
    if ((size_t)(end - top) > MOST_SPARE)
        move_end((size_t)top);
}
