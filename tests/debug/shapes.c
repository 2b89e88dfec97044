#include <stdio.h>

enum colour { RED, GREEN = 5 };
typedef struct point { int x, y; } point;
struct shape {
    const char *name;
    point corners[2];
    enum colour colour;
    unsigned sides : 3;
    int tilt : 5;
    struct shape *next;
};

struct shape box = { "box", { { 1, 2 }, { 4, 6 } }, GREEN, 4, -3, &box };
int total;

static int area(const struct shape *shape, point origin)
{
    int width = shape->corners[1].x - origin.x;
    int height = shape->corners[1].y - origin.y;
    return width * height;
}

static int sum(int count)
{
    static int calls;
    int squares[count + 1];
    calls++;
    for (int index = 0; index <= count; index++)
        squares[index] = index * index;
    if (count == 0)
        return area(&box, box.corners[0]);
    return squares[count] + sum(count - 1);
}

int main(void)
{
    int (*function)(int) = sum;
    int result = function(2);
    for (int turn = 1; turn < 3; turn++) {
        int result = 10 * turn;
        total += result;
    }
    printf("%d %d\n", result, total);
    return 3;
}
