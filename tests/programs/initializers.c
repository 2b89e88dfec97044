/* Static and automatic initializers: designators, addresses with offsets, and the zeros between. */
#include <stdio.h>

typedef struct Item {
    const char *name;
    char code[3];
    long weight;
    const struct Item *next;
} Item;

static const Item items[] = {{"first", "ab", 70000, &items[2]}, [2] = {.name = &"the last"[4], .next = items + 1},
                             [1].name = "middle", [1].weight = -1};
static short grid[3][4] = {{1}, [2] = {[1] = 5, 6}}, *corner = &grid[2][2];
static int untouched[50];
static volatile int two = 2;

static int counter(void)
{
    static int count = 10;
    return count++;
}

static __attribute__((noinline)) int sum_of_locals(int value)
{
    int cells[20] = {value, [10] = value + 1}, sum = 0;
    for (volatile int index = 0; index < 20; index++) {
        sum += cells[index];
        cells[index] = 99;
    }
    return sum;
}

int main(void)
{
    for (const Item *item = items + two - 2; item; item = item->next)
        printf("%s '%s' %ld\n", item->name, item->code, item->weight);
    untouched[two] = counter();
    printf("%d %d %d %d %d\n", *corner, corner[-1], grid[two - 1][3], untouched[two * 20], counter());
    printf("%d %d %d\n", sum_of_locals(two), sum_of_locals(7), ((int[]){4, 5, two * 3})[two]);
    return 0;
}
