/* Random allocation, resizing and freeing. Each block holds its slot's number, so any overlap shows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 64 };

static unsigned next_random(void)
{
    static unsigned long state = 1;
    state = (state * 1103515245 + 12345) & 0x7FFFFFFF;
    return state >> 16;
}

int main(void)
{
    static char *blocks[SLOTS];
    static size_t sizes[SLOTS];
    int damaged = 0, misaligned = 0;
    for (int round = 0; round < 600; round++) {
        int slot = next_random() % SLOTS, action = next_random() % 3;
        size_t size = 64 * (1 + next_random() % 8);
        if (action == 0) {
            blocks[slot] = realloc(blocks[slot], size -= round % 64);
            for (size_t index = 0; index < size && index < sizes[slot]; index++)
                damaged += blocks[slot][index] != slot;
        } else {
            free(blocks[slot]);
            blocks[slot] = action == 1 ? malloc(size) : aligned_alloc(64, size);
            misaligned += action == 2 && (size_t)blocks[slot] % 64;
        }
        memset(blocks[slot], slot, sizes[slot] = size);
    }
    printf("%d damaged, %d misaligned\n", damaged, misaligned);
    return 0;
}
