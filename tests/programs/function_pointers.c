/* Calls through pointers held in tables, structures, arguments and results. */
#include <stdio.h>

typedef int Operation(int, int);

static int add(int a, int b) { return a + b; }
static int subtract(int a, int b) { return a - b; }
static int multiply(int a, int b) { return a * b; }

static const struct { char symbol; Operation *apply; } table[] = {{'+', add}, {'-', subtract}, {'*', multiply}};
static int (*volatile print)(const char *, ...) = printf;
static volatile int count = 3;

static Operation *find(char symbol)
{
    for (int index = 0; index < count; index++) {
        if (table[index].symbol == symbol)
            return table[index].apply;
    }
    return NULL;
}

static int fold(Operation *operation, int value, int last)
{
    for (int next = 1; next <= last; next++)
        value = operation(value, next);
    return value;
}

int main(void)
{
    for (int index = 0; index < count; index++)
        printf("%c %d\n", table[index].symbol, fold(table[index].apply, 2, 6));
    print("%d %d %d\n", (*find('-'))(10, 3), find('*') == multiply, !find('/'));
    return 0;
}
