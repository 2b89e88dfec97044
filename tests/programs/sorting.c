/* qsort and bsearch, on integers and on structures, and handlers at exit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char name[5]; } Name;

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int by_name(const void *a, const void *b) { return strcmp(a, b); }
static void first(void) { puts("registered first"); }
static void second(void) { puts("registered second"); }

int main(void)
{
    int numbers[60], disorder = 0;
    for (int index = 0; index < 60; index++)
        numbers[index] = index * 89 % 53 - 20;
    qsort(numbers, 60, sizeof *numbers, by_value);
    for (int index = 1; index < 60; index++)
        disorder += numbers[index - 1] > numbers[index];
    printf("%d %d %d %d\n", disorder, numbers[0], numbers[30], numbers[59]);

    Name names[] = {{"pear"}, {"fig"}, {"plum"}, {"date"}, {"lime"}};
    qsort(names, 5, sizeof *names, by_name);
    Name *found = bsearch("pear", names, 5, sizeof *names, by_name);
    printf("%s %d %d\n", names[0].name, (int)(found - names), !bsearch("kiwi", names, 5, sizeof *names, by_name));
    atexit(first);
    atexit(second);
    exit(0);
}
