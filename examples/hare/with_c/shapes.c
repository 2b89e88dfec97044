#include <stdint.h>
#include <stdio.h>

struct point { int32_t x, y; };
struct points { struct point *data; size_t length, capacity; };

int32_t larger(int32_t, int32_t);

struct point bounding_corner(struct points points)
{
    struct point corner = points.data[0];
    for (size_t index = 1; index < points.length; index++)
        corner = (struct point){larger(corner.x, points.data[index].x), larger(corner.y, points.data[index].y)};
    printf("C saw %d points\n", (int)points.length);
    return corner;
}
