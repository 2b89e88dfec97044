/*
 * The allocator. Blocks lie end to end, and each header gives the sizes of its block and of the one before, so a freed
 * block merges with both neighbours at once. Free blocks wait in lists by the length of their size in bits. A header
 * with no block ends the heap, and a free block that reaches it goes back to the space shared with the stack.
 */
#ifndef _ISACC_BLOCKS_H
#define _ISACC_BLOCKS_H

#include <errno.h>
#include <isacc/system.h>
#include <stddef.h>
#include <string.h>

typedef struct Block {
    /* Zero for the first block. */
    size_t previous_size;
    /* Includes the header. Sizes are even, and the lowest bit is FREE. */
    size_t size;
    /* Only in free blocks: the list's next block, and the pointer that leads here. */
    struct Block *next, **link;
} Block;

enum {
    FREE = 1,
    GRAIN = _Alignof(max_align_t) < 2 ? 2 : _Alignof(max_align_t),
    HEADER = (offsetof(Block, next) + GRAIN - 1) & -GRAIN,
    SMALLEST = (sizeof(Block) + GRAIN - 1) & -GRAIN,
    LISTS = sizeof(size_t) * __CHAR_BIT__ / 2,
    /* How many blocks of a list are tried before looking elsewhere. */
    PATIENCE = 8,
};

static Block *lists[LISTS];
static Block *end;

static Block *at(void *base, size_t offset) { return (Block *)((char *)base + offset); }
static Block *block_of(void *memory) { return (Block *)((char *)memory - HEADER); }

static Block **list_for(size_t size)
{
    Block **list = lists;
    for (size_t bound = 2 * SMALLEST; size >= bound && list != &lists[LISTS - 1]; bound += bound)
        list++;
    return list;
}

static void set_size(Block *block, size_t size)
{
    block->size = at(block, size)->previous_size = size;
}

static void unlist(Block *block)
{
    block->size -= FREE;
    if ((*block->link = block->next))
        block->next->link = block->link;
}

static void absorb_next(Block *block)
{
    Block *next = at(block, block->size);
    if (next->size & FREE) {
        unlist(next);
        set_size(block, block->size + next->size);
    }
}

static void release(Block *block)
{
    absorb_next(block);
    Block *previous = (Block *)((char *)block - block->previous_size);
    if (previous->size & FREE) {
        unlist(previous);
        set_size(previous, previous->size + block->size);
        block = previous;
    }
    if (at(block, block->size) == end) {
        __heap_shrink(block->size);
        end = block;
        end->size = 0;
        return;
    }
    block->link = list_for(block->size);
    if ((block->next = *block->link))
        block->next->link = &block->next;
    *block->link = block;
    block->size += FREE;
}

/* Cuts a block in use in two, and returns the second part. */
static Block *split(Block *block, size_t size)
{
    Block *rest = at(block, size);
    set_size(rest, block->size - size);
    set_size(block, size);
    return rest;
}

/* Frees what a block has beyond `size`, and returns its memory. */
static void *trim(Block *block, size_t size)
{
    if (block->size - size >= SMALLEST)
        release(split(block, size));
    return at(block, HEADER);
}

/* Makes the last block, or the end marker, into a block of `size`. */
static int extend(Block *last, size_t size)
{
    if (!__heap_grow(size - last->size))
        return 0;
    set_size(last, size);
    end = at(last, size);
    end->size = 0;
    return 1;
}

static Block *take_new(size_t size)
{
    if (!end) {
        size_t padding = __padding(__heap_top(), GRAIN);
        char *start = __heap_grow(padding + HEADER);
        if (!start)
            return NULL;
        end = at(start, padding);
        end->size = end->previous_size = 0;
    }
    Block *block = end;
    return extend(block, size) ? block : NULL;
}

static Block *take_free(size_t size, size_t patience)
{
    for (Block **list = list_for(size); list != lists + LISTS; list++) {
        size_t tries = patience;
        for (Block *block = *list; block && tries--; block = block->next) {
            if (block->size >= size) {
                unlist(block);
                return block;
            }
        }
    }
    return NULL;
}

/* An impossible request gets a size that nothing can satisfy. */
static size_t block_size(size_t request)
{
    if (request > (size_t)(-HEADER - GRAIN))
        return (size_t)-GRAIN;
    size_t size = (request + HEADER + GRAIN - 1) & -GRAIN;
    return size < SMALLEST ? SMALLEST : size;
}

static void *out_of_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

static void *block_allocate(size_t request)
{
    size_t size = block_size(request);
    Block *block = take_free(size, PATIENCE);
    if (!block)
        block = take_new(size);
    if (!block)
        block = take_free(size, -1);
    return block ? trim(block, size) : out_of_memory();
}

/* Changes the size of a block where it lies, or returns 0. */
static inline __attribute__((always_inline)) int block_resize(void *memory, size_t request)
{
    Block *block = block_of(memory);
    size_t size = block_size(request), old_size = block->size;
    absorb_next(block);
    int fits = block->size >= size || (at(block, block->size) == end && extend(block, size));
    trim(block, fits ? size : old_size);
    return fits;
}

static void *block_allocate_aligned(size_t alignment, size_t request)
{
    if (!alignment || alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment <= GRAIN)
        return block_allocate(request);
    /* What comes before the aligned place must be large enough to be freed as a block. */
    size_t size = block_size(request), padded = size + alignment + SMALLEST;
    char *memory = padded > size ? block_allocate(padded) : out_of_memory();
    if (!memory)
        return NULL;
    Block *front = block_of(memory), *block = split(front, SMALLEST + __padding(memory + SMALLEST, alignment));
    release(front);
    return trim(block, size);
}

#endif
