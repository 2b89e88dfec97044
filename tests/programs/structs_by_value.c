/* Structures of several sizes as arguments and results. */
#include <stdio.h>

typedef struct { char only; } One;
typedef struct { char text[3]; } Three;
typedef struct { int x, y; } Point;
typedef struct { char tag; long value; short tail; } Mixed;
typedef struct { int cells[9]; Point corner; } Large;

#define APART static __attribute__((noinline))
static volatile int one = 1;

APART One next(One value) { return (One){value.only + 1}; }
APART Three reversed(Three value) { return (Three){{value.text[2], value.text[1], value.text[0]}}; }
APART Point turned(Point point) { return (Point){-point.y, point.x}; }
APART Mixed combined(int a, Mixed left, Point point, Mixed right)
{
    return (Mixed){left.tag + a, left.value * right.value + point.x, left.tail - right.tail + point.y};
}

APART Large scaled(Large large, int factor)
{
    for (int index = 0; index < 9; index++)
        large.cells[index] *= factor;
    large.corner = turned(large.corner);
    return large;
}

int main(void)
{
    Point point = {3 * one, 4};
    point = turned(turned(turned(point)));
    printf("%c %.3s %d %d\n", next(next((One){'a' + one})).only, reversed((Three){"abc"}).text, point.x, point.y);

    Mixed mixed = {'k', 40000L * one, -7};
    mixed = combined(2, mixed, point, (Mixed){0, -3, 100});
    printf("%c %ld %d\n", mixed.tag, mixed.value, mixed.tail);

    Large original = {{1, 2, 3, 4, 5, 6, 7, 8, 9}, {one, 2}}, copy = scaled(original, 3);
    copy = scaled(one ? copy : original, -2);
    printf("%d %d %d %d %d\n", original.cells[8], copy.cells[0], copy.cells[8], copy.corner.x, copy.corner.y);
    return 0;
}
