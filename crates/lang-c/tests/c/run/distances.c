// Pointers into one array may be more than half of a 16-bit address space apart.
#include "check.h"

static union {
    short narrow[36000 / sizeof(short)];
    char odd[12000][3];
} both;

static const long known[] = {&both.odd[11999] - both.odd, both.odd - &both.odd[11999]};

int main(void)
{
    short *first = both.narrow, *last = first + 17999;
    CHECK(last - first == 17999 && first - last == -17999 && first - first == 0 && first - (first + 1) == -1);
    char(*start)[3] = both.odd, (*end)[3] = start + 11999;
    CHECK(end - start == 11999 && start++ - end-- == -11999 && end - start == 11997);
    CHECK(known[0] == 11999 && known[1] == -11999);
}
