/* Reaches another object's variables and functions, and the C library's, in each way that needs its own relocation. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern _Thread_local int counter;
extern _Thread_local long long wide[3];
extern int shared[4], prepared, choose(int, int), *counter_address(void);
extern int missing __attribute__((weak));
extern int (*const operations[])(int);
extern const char *const words[];
extern char *next_own(int);

static int *const inside = &shared[2];

int twice(int value) { return 2 * value; }

int main(void)
{
    counter += 2;
    puts(next_own(1));
    printf("%d %d %d %d\n", counter, &counter == counter_address(), (int)wide[2], (int)((uintptr_t)wide % 64));
    printf("%d %d %d %d %s\n", shared[3], *inside, prepared, &missing == NULL, words[1]);
    printf("%d %d %d\n", operations[0](4), operations[0] == twice, operations[1] == putchar);
    for (int key = 0; key < 8; key++)
        fprintf(stdout, "%d ", choose(key, 10));
    strtol("99999999999999999999999", NULL, 10);
    printf("%d\n", errno == ERANGE);
    return 0;
}
