/* A handler in C and the main program both count; every count must survive. */
#include <stdatomic.h>
#include <stdio.h>

#define ROUNDS 20000

static atomic_int shared;
static volatile int ticks, scale = 3;

__attribute__((interrupt, used)) void on_tick(void)
{
    /* Interrupts are masked here, so the handler needs no atomic operation of its own. */
    *(volatile int *)&shared += 1;
    ticks += scale * scale / 9;
}

asm(".text\nvectors: jmp vectors\njmp vectors\njmp vectors\njmp on_tick");

int main(void)
{
    void *table;
    asm volatile("mov %0, vectors\nsetvt %0, $0" : "=r"(table));
    for (int round = 0; round < ROUNDS; round++) {
        atomic_fetch_add(&shared, 1);
        __sync_fetch_and_add((int *)&shared, 2);
    }
    asm("lock");
    printf("%d %d\n", shared - ticks, ticks > 100);
}
