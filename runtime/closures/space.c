/* Where the heap and the stack of the closure language may lie. */
#include "object.h"

/* Distances within the heap must fit in a count. */
#define LARGEST_HEAP (sizeof(Count) < sizeof(size_t) ? (size_t)((Count)-1 / 2) * sizeof(Word) : (size_t)-1 / 2)

/* The words below the last check that calls which are not recursive may take, beside a share of the stack. */
enum { MARGIN = 96 };

static size_t stack_limit;

#ifdef __ISACC_LINUX__

extern void *mmap(void *, size_t, int, int, int, long);
extern char *getenv(const char *);
extern int atoi(const char *);

enum { MEBIBYTE = 1 << 20, USUAL_HEAP = 1024, USUAL_STACK = 256 };

/* Asks for the mebibytes that a variable of the environment names, and settles for less. Pages cost nothing until used. */
static char *map(const char *variable, size_t usual, size_t *size)
{
    enum { READ_AND_WRITE = 3, PRIVATE_ANONYMOUS_AND_UNRESERVED = 0x4022 };
    const char *setting = getenv(variable);
    size_t wanted = setting && atoi(setting) > 0 ? (size_t)atoi(setting) : usual;
    for (wanted = wanted < LARGEST_HEAP / MEBIBYTE ? wanted : LARGEST_HEAP / MEBIBYTE; wanted; wanted /= 2) {
        char *space = mmap(NULL, *size = wanted * MEBIBYTE, READ_AND_WRITE, PRIVATE_ANONYMOUS_AND_UNRESERVED, -1, 0);
        if (space != (char *)-1)
            return space;
    }
    __closure_fail(0, WORD("there is no memory to start in"));
}

void *__closure_reserve(size_t *size)
{
    return map("ISACC_HEAP_MIB", USUAL_HEAP, size);
}

/* The process's own stack is small for a language in which recursion is the only loop, so this leaps to another. */
void __closure_run_with_stack(void)
{
    size_t size, end = (size_t)map("ISACC_STACK_MIB", USUAL_STACK, &size);
    stack_limit = end + size / 16 + MARGIN * sizeof(Word);
    void *volatile leap = __builtin_alloca((size_t)__builtin_stack_pointer() - (end + size - size / 16));
    _Closure_program();
    (void)leap;
}

#else

extern void *malloc(size_t);
extern char __heap_start[], __heap_end[];

void *__closure_reserve(size_t *size)
{
    /* The rest is for the stack, and for C. */
    size_t share = ((size_t)__heap_end - (size_t)__heap_start) / 8 * 5;
    void *space = malloc(*size = share < LARGEST_HEAP ? share : LARGEST_HEAP);
    if (!space)
        *size = 0;
    return space;
}

void __closure_run_with_stack(void)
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
    _Closure_program();
}

#endif

void __closure_check_stack(Word stack, Word place)
{
#ifdef __ISACC_STACK_GROWS_UP__
    if (stack > stack_limit)
#else
    if (stack < stack_limit)
#endif
        __closure_fail(place, WORD("the stack is exhausted"));
}
