/* The allocator's public names. */
#include <isacc/blocks.h>

void *malloc(size_t request)
{
    return block_allocate(request);
}

void free(void *memory)
{
    if (memory)
        release(block_of(memory));
}

void *realloc(void *memory, size_t request)
{
    if (memory && block_resize(memory, request))
        return memory;
    void *moved = malloc(request);
    if (moved && memory) {
        memcpy(moved, memory, block_of(memory)->size - HEADER);
        free(memory);
    }
    return moved;
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    void *memory = __builtin_mul_overflow(count, size, &total) ? out_of_memory() : malloc(total);
    return memory ? memset(memory, 0, total) : NULL;
}

void *aligned_alloc(size_t alignment, size_t request)
{
    return block_allocate_aligned(alignment, request);
}
