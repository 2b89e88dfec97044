/*
 * Small requests are served from a list for each size, at the cost of a few instructions and one word of header. Their
 * cells are cut from slabs, and keep their size for good. Slabs and all else come from the portable allocator.
 */
#include <isacc/blocks.h>

enum {
    /* Where a block has its size, a cell has its own with this bit set. */
    CELL = 2,
    CELL_HEADER = HEADER - offsetof(Block, size),
    CELL_GRAIN = 16,
    LARGEST_CELL = 512,
    SLAB = 1 << 16,
};

static void *cells[LARGEST_CELL / CELL_GRAIN + 1];
static char *slab;
static size_t slab_room;

static __attribute__((noinline)) void *allocate_slowly(size_t request)
{
    if (request > LARGEST_CELL - CELL_HEADER)
        return block_allocate(request);
    size_t size = (request + CELL_HEADER + CELL_GRAIN - 1) & -CELL_GRAIN;
    if (slab_room < size) {
        if (!(slab = block_allocate(SLAB)))
            return slab_room = 0, NULL;
        slab += CELL_GRAIN;
        slab_room = SLAB - CELL_GRAIN;
    }
    void *memory = slab;
    slab += size;
    slab_room -= size;
    block_of(memory)->size = size | CELL;
    return memory;
}

static __attribute__((noinline)) void release_block(void *memory)
{
    release(block_of(memory));
}

void *malloc(size_t request)
{
    if (request <= LARGEST_CELL - CELL_HEADER) {
        void **list = &cells[(request + CELL_HEADER + CELL_GRAIN - 1) / CELL_GRAIN], *memory = *list;
        if (memory) {
            *list = *(void **)memory;
            return memory;
        }
    }
    return allocate_slowly(request);
}

void free(void *memory)
{
    if (!memory)
        return;
    size_t size = block_of(memory)->size;
    if (!(size & CELL))
        return release_block(memory);
    *(void **)memory = cells[size / CELL_GRAIN];
    cells[size / CELL_GRAIN] = memory;
}

void *realloc(void *memory, size_t request)
{
    if (!memory)
        return malloc(request);
    size_t size = block_of(memory)->size, held = size & CELL ? size - CELL - CELL_HEADER : size - HEADER;
    if (size & CELL ? request <= held : block_resize(memory, request))
        return memory;
    void *moved = malloc(request);
    if (moved) {
        memcpy(moved, memory, held);
        free(memory);
    }
    return moved;
}

/* Pages that come straight from the kernel are zero already, and cost nothing until they are used. */
void *calloc(size_t count, size_t size)
{
    size_t total;
    char *untouched = __heap_untouched();
    char *memory = __builtin_mul_overflow(count, size, &total) ? out_of_memory() : malloc(total);
    if (memory && memory < untouched)
        memset(memory, 0, total < (size_t)(untouched - memory) ? total : (size_t)(untouched - memory));
    return memory;
}

void *aligned_alloc(size_t alignment, size_t request)
{
    return block_allocate_aligned(alignment, request);
}
