/*
 * The heap of the closure language. Blocks lie end to end up to `heap_start`.
 *
 * A freed block merges with its free neighbours, and waits in a doubly linked list for its size. It keeps that size in
 * its count, and tells the next block; one that reaches `heap_start` moves it back. Small blocks first go on a quick
 * list, still looking used, and are merged only when the heap has grown by a sixteenth.
 */
#include "object.h"

enum {
    SMALLEST = 2,
    /* The sizes below this have a quick list and a free list each. The larger share a list for each power of two. */
    QUICK = 16,
    LISTS = QUICK + sizeof(Count) * __CHAR_BIT__ - 4,
    /* How many blocks of a list are tried while the heap can still grow. */
    PATIENCE = 8,
    /* How many small blocks are cut from a free one at a time. */
    BATCH = 16,
    /* The least growth between two merges, in words. */
    LEAST_GROWTH = 64,
};

/* Kinds: a block on a free list; and, when blocks are counted, one on a quick list. */
#define FREE 0xFFFFu
#define FREED 0xFFFEu
/* As `free_before`, it means that the size is in the word before the header. */
#define LONG 0xFFFFu

typedef struct Free {
    struct Free *next, **link;
} Free;

char *heap_start;
static Word *bottom, *end, *next_merge, *highest;
static Word *quick[QUICK];
static Free *lists[LISTS];
/* The lists from this one on are empty. */
static unsigned lists_in_use;
static unsigned long allocated, live;

static Word *top(void) { return (Word *)heap_start; }
static Word *after(Word *block, size_t size) { return block + size + HEADER; }

void __closure_reserve_heap(void)
{
    size_t size;
    char *space = __closure_reserve(&size);
    heap_start = space;
    bottom = next_merge = highest = top();
    end = bottom + size / sizeof(Word);
}

static unsigned list_for(size_t size)
{
    unsigned index = size < QUICK ? size : QUICK;
    for (; size >= 2 * QUICK; size /= 2)
        index++;
    return index;
}

static void enlist(Word *block, size_t size)
{
    unsigned index = list_for(size);
    Free *free = (Free *)block;
    if ((free->next = lists[index]))
        free->next->link = &free->next;
    *(free->link = &lists[index]) = free;
    if (index >= lists_in_use)
        lists_in_use = index + 1;
    header(block)->count = size;
    header(block)->kind = FREE;
    header(after(block, size))->free_before = size < LONG ? size : LONG;
    if (size >= LONG)
        block[size - 1] = size;
}

/* Gives the block's size. */
static size_t delist(Word *block)
{
    Free *free = (Free *)block;
    if ((*free->link = free->next))
        free->next->link = free->link;
    return header(block)->count;
}

static __attribute__((noinline)) void merge(Word *block, size_t size)
{
    size_t before = header(block)->free_before;
    if (before) {
        block -= HEADER + (before == LONG ? (size_t)block[-HEADER - 1] : before);
        size += HEADER + delist(block);
    }
    if (block + size == top()) {
        heap_start = (char *)(block - HEADER);
        return;
    }
    if (header(after(block, size))->kind == FREE)
        size += HEADER + delist(after(block, size));
    enlist(block, size);
}

static void merge_quick(void)
{
    for (size_t size = SMALLEST; size < QUICK; size++) {
        for (Word *block = quick[size], *next; block; block = next) {
            next = WORDS(*block);
            merge(block, size);
        }
        quick[size] = NULL;
    }
}

static inline void push_quick(Word *block, size_t size)
{
    *block = WORD(quick[size]);
    quick[size] = block;
}

/* What a block has over a request must make a block of its own. */
static int fits(size_t room, size_t size)
{
    return room == size || room >= size + HEADER + SMALLEST;
}

/* Gives the start of a free block, and keeps the rest. */
static Word *cut(Word *first, size_t size)
{
    Word *block = first;
    size_t room = delist(first);
    for (unsigned count = size < QUICK ? BATCH : 1; room != size; ) {
        block = after(block, size);
        room -= size + HEADER;
        header(block)->free_before = 0;
        if (!--count || !fits(room, size)) {
            enlist(block, room);
            return first;
        }
        header(block)->kind = FREED;
        push_quick(block, size);
    }
    header(after(block, size))->free_before = 0;
    return first;
}

static Word *take_free(size_t size, size_t patience)
{
    while (lists_in_use && !lists[lists_in_use - 1])
        lists_in_use--;
    for (unsigned index = list_for(size); index < lists_in_use; index++) {
        size_t tries = index < QUICK ? 1 : patience;
        for (Free *free = lists[index]; free && tries--; free = free->next)
            if (fits(header((Word *)free)->count, size))
                return cut((Word *)free, size);
    }
    return NULL;
}

static inline int has_room(size_t size, Word *limit)
{
    return limit > top() && size + HEADER <= (size_t)(limit - top());
}

static inline Word *take_new(size_t size)
{
    Word *block = top() + HEADER;
    header(block)->free_before = 0;
    heap_start = (char *)(block + size);
    if (__closure_counts && top() > highest)
        highest = top();
    return block;
}

static __attribute__((noinline)) Word *search(size_t size, Word place)
{
    Word *block = take_free(size, PATIENCE);
    if (!block && !has_room(size, next_merge)) {
        merge_quick();
        block = take_free(size, has_room(size, end) ? PATIENCE : -1);
        if (!block && !has_room(size, end))
            __closure_fail(place, WORD("the heap is exhausted"));
        size_t growth = (size_t)(top() - bottom) / 16 + LEAST_GROWTH;
        if (!block)
            next_merge = has_room(growth, end) ? top() + growth : end;
    }
    return block ? block : take_new(size);
}

static __attribute__((noinline)) Word *take_slowly(size_t size, Word place)
{
    return !lists_in_use && has_room(size, next_merge) ? take_new(size) : search(size, place);
}

Word __closure_allocate(Word size, Word kind, Word place)
{
    Word *block = size < QUICK ? quick[size] : NULL;
    if (__builtin_expect(block != NULL, 1))
        quick[size] = WORDS(*block);
    else
        block = take_slowly(size, place);
    header(block)->count = 1;
    header(block)->kind = kind;
    if (__closure_counts)
        allocated++, live++;
    return WORD(block);
}

/* Leaves a block so that another release of it is caught, and another use of it shows. */
static __attribute__((noinline)) void count_freed(Word *block, size_t size)
{
    if (header(block)->kind >= FREED)
        __closure_freed_twice();
    header(block)->count = 1;
    header(block)->kind = FREED;
    block[size - 1] = block[1] = (Word)-1 / 3;
    live--;
}

void __closure_free(Word object, Word size)
{
    if (__closure_counts)
        count_freed(WORDS(object), size);
    if (size < QUICK)
        push_quick(WORDS(object), size);
    else
        merge(WORDS(object), size);
}

void __closure_report(void)
{
    __closure_flush();
    __write_error_text("heap: allocated ");
    __closure_write_number(allocated);
    __write_error_text(", peak ");
    __closure_write_number((unsigned long)((char *)highest - (char *)bottom) * ((__CHAR_BIT__ + 7) / 8));
    __write_error_text(" bytes, live ");
    __closure_write_number(live);
    __write_error('\n');
}
