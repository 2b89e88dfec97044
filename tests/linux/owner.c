/* Defines what user.c uses. The two are built by different compilers, in both ways. */
#include <stdio.h>

_Thread_local int counter = 40;
_Thread_local _Alignas(64) long long wide[3];
static _Thread_local char own[5] = "abcd";
int shared[4] = {1, 2, 3, 4};
int prepared;

extern int twice(int);
int (*const operations[])(int) = {twice, putchar};
const char *const words[] = {"zero", "one"};

static __attribute__((constructor)) void prepare(void) { prepared++; }
static __attribute__((destructor)) void finish(void) { fputs("finished\n", stdout); }

int *counter_address(void) { return &counter; }

char *next_own(int index)
{
    own[index]++;
    wide[2] += counter;
    return own;
}

int choose(int key, int value)
{
    switch (key) {
    case 0: return value + shared[1];
    case 1: return value * 7;
    case 2: return twice(value);
    case 3: return value ^ 5;
    case 4: return value << 4;
    case 5: return value - counter;
    case 6: return -value;
    default: return 0;
    }
}
