/* Reference counts, and the steps of `_Closure_destroy`. */
#include "object.h"

typedef _BitInt(sizeof(Count) * __CHAR_BIT__) Distance;

/* A link is the distance to the next object. That is never this, nor zero, and fits in a count when it is scaled. */
enum { NO_MORE = 1, SCALE = sizeof(Count) < sizeof(Word) ? 3 : 0 };

void __closure_retain(Word object)
{
    header(WORDS(object))->count++;
}

Word __closure_is_unique(Word object)
{
    return header(WORDS(object))->count == 1;
}

void __closure_release_shared(Word object)
{
    header(WORDS(object))->count--;
}

void __closure_release(Word object)
{
    if (__closure_is_unique(object))
        _Closure_destroy(object);
    else
        __closure_release_shared(object);
}

static inline Word enlist(Word object, Word waiting)
{
    header(WORDS(object))->count = waiting ? (waiting - object) >> SCALE : NO_MORE;
    return object;
}

/* Releases a field of a dying object, and gives the list of those that wait to be freed. */
Word __closure_condemn(Word object, Word waiting)
{
    if (!object)
        return waiting;
    if (__closure_is_unique(object))
        return enlist(object, waiting);
    __closure_release_shared(object);
    return waiting;
}

Word __closure_next_condemned(Word object)
{
    Distance link = header(WORDS(object))->count;
    return link == NO_MORE ? 0 : object + ((Word)(closure_int)link << SCALE);
}

/*
 * Closures that capture one another do not count those references, and each reaches all the others. So one without
 * owners lives on until none has any. Then each takes the kind that says how to free it.
 */
Word __closure_leave_ring(Word closure, Word link, Word waiting)
{
    Word member = closure;
    header(WORDS(closure))->count = 0;
    while ((member = WORDS(member)[link]) != closure)
        if (header(WORDS(member))->count)
            return waiting;
    do {
        header(WORDS(member))->kind++;
        waiting = enlist(member, waiting);
    } while ((member = WORDS(member)[link]) != closure);
    return waiting;
}

void closure_retain(void *object)
{
    if (object)
        __closure_retain(WORD(object));
}

void closure_release(void *object)
{
    if (object)
        __closure_release(WORD(object));
}
