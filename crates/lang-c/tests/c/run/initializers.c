#include "check.h"

struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { long l; struct point p; } u; };
struct list { int count; short items[]; };

int grid[][3] = {1, 2, 3, {4}, [3][1] = 5, 6, 7};
struct shape elided = {"abcd", 1, 2, 3, 4, 5};
struct shape replaced = {.corners = {{1, 2}, {3, 4}}, .corners[0] = {9}, .u.l = -1, .u.p.y = 2};
struct list flexible = {3, {7, 8, 9}};
int ranged[2][4] = {[0 ... 1][1 ... 2] = 3, [1][2] = 0};
int *inside = &grid[1][1] - 1, *literal = (int[]){4, 5} + 1;
const char *words[] = {"one", "two" + 1, [1] = &"three"[2]}, braced[] = {"ab"};
struct point copied = (struct point){y: 6};
const int limit = 4;
int derived = limit * 2, offset = (int)(__SIZE_TYPE__)&((struct point *)0)->y, tentative, tentative;
__WCHAR_TYPE__ wide[4] = L"hi";
static int calls;
static int next(void) { return ++calls; }

int main(void)
{
    CHECK(sizeof grid == 15 * sizeof(int) && grid[1][0] == 4 && grid[3][2] == 6 && grid[4][0] == 7 && !grid[2][2]);
    CHECK(elided.name[3] == 'd' && elided.corners[1].y == 4 && elided.u.l == 5);
    CHECK(replaced.corners[0].x == 9 && !replaced.corners[0].y && replaced.corners[1].x == 3);
    CHECK(replaced.u.p.x == 0 && replaced.u.p.y == 2 && flexible.items[2] == 9);
    CHECK(ranged[0][1] == 3 && ranged[0][2] == 3 && ranged[1][1] == 3 && !ranged[1][2] && !ranged[0][3]);
    CHECK(*inside == 4 && *literal == 5 && *words[1] == 'r' && sizeof braced == 3 && copied.y == 6);
    CHECK(derived == 8 && offset == sizeof(int) && !tentative && wide[1] == 'i' && !wide[3]);
    for (int round = 0; round < 2; round++) {
        int dense[40] = {1, 2, 3, 4, 5, round, 7, 8, 9, 10, 11, 12}, once[3] = {[0 ... 2] = next()}, scalar = {3};
        struct shape local = {"a", copied, .corners[1].y = round, .corners[0].x = 1};
        char text[8] = "hey";
        CHECK(dense[5] == round && dense[11] == 12 && !dense[39] && once[0] == round + 1 && once[2] == calls);
        CHECK(local.corners[1].y == round && local.corners[0].x == 1 && !local.u.l && !text[7] && scalar == 3);
        dense[39] = dense[11] = text[7] = local.u.l = 1;
    }
}
