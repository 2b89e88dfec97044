/* Pointer arithmetic over odd sizes, aliasing, and a frame too large for short offsets. */
#include <stdio.h>

typedef struct { char tag; short values[3]; } Record;

static volatile int one = 1;

static __attribute__((noinline)) int overwrite(int *first, int *second)
{
    *first = 1;
    *second = 2;
    return *first;
}

static __attribute__((noinline)) long far_frame(int step)
{
    volatile int before = step;
    int cells[1200];
    volatile long after = 5;
    for (int index = 0; index < 1200; index++)
        cells[index] = index * step;
    for (const int *next = cells + 1199; next > cells; next -= 109)
        after += *next;
    return after + before;
}

int main(void)
{
    Record records[7], *last = records + 6 * one;
    for (Record *record = records; record <= last; record++)
        *record = (Record){'a' + (record - records), {1, (short)(last - record), 3}};
    printf("%c %d %d %d\n", last[-2].tag, (records + one)->values[one], (int)(records - last), last > records + one);

    int a, b, *choices[] = {&a, &b}, **choice = choices + one;
    printf("%d ", overwrite(&a, *choice));
    printf("%d ", overwrite(&b, *choice));
    **choice += 5;
    printf("%d %ld\n", b, far_frame(3 * one));
    return 0;
}
