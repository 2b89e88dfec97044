/* The allocator under random use, on a heap small enough to fill; and copying and sorting against the host's. */
#include "compare.h"

extern void *guest_malloc(size_t);
GUEST(realloc);
GUEST(aligned_alloc);
GUEST(free);
GUEST(memmove);
GUEST(memset);
GUEST(qsort);

static char heap[40000];
static size_t used;

char *guest___heap_top(void) { return heap + used; }
void guest___heap_shrink(size_t size) { used -= size; }
void *guest___heap_grow(size_t size) { return size > sizeof heap - used ? NULL : heap + (used += size) - size; }

/* Each block is filled with its slot's number, so that any overlap shows. */
static void use_heap(long cases)
{
    enum { SLOTS = 100 };
    char *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    while (cases--) {
        int slot = random_below(SLOTS), action = random_below(4);
        size_t size = random_below(8 << random_below(10)), alignment = action == 1 ? 1 << random_below(9) : 8;
        if (action != 0) {
            guest_free(blocks[slot]);
            blocks[slot] = NULL;
            sizes[slot] = 0;
        }
        char *block = action == 0 ? guest_realloc(blocks[slot], size) : guest_aligned_alloc(alignment, size);
        if (!block)
            continue;
        CHECK((size_t)block % alignment == 0, "misaligned block");
        for (size_t index = 0; index < size && index < sizes[slot]; index++)
            CHECK(block[index] == slot, "damaged block");
        blocks[slot] = memset(block, slot, sizes[slot] = size);
    }
    for (int slot = 0; slot < SLOTS; slot++)
        guest_free(blocks[slot]);
    CHECK(used < 32, "%zu units are left after freeing everything", used);
    CHECK(!guest_malloc(SIZE_MAX) && !guest_malloc(SIZE_MAX - 40), "an impossible request succeeded");
}

static size_t element_size;

static int order(const void *left, const void *right)
{
    return memcmp(left, right, element_size);
}

static void rearrange(void)
{
    char host[600], guest[sizeof host];
    unsigned variety = 2 + random_below(255), to = random_below(100), from = random_below(100), size = random_below(99);
    for (size_t index = 0; index < sizeof host; index++)
        host[index] = guest[index] = variety % 2 ? random_below(variety) : abs((int)index - 300) / 2;
    memmove(host + to, host + from, size);
    guest_memmove(guest + to, guest + from, size);
    memset(host + from, variety, to);
    guest_memset(guest + from, variety, to);
    element_size = 1 + random_below(8);
    qsort(host + size, 500 / element_size, element_size, order);
    guest_qsort(guest + size, 500 / element_size, element_size, order);
    CHECK(!memcmp(host, guest, sizeof host), "moving, filling or sorting differs");
}

void compare_memory(long cases)
{
    use_heap(cases);
    for (cases /= 16; cases--;)
        rearrange();
}
