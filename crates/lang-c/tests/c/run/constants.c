// As in GCC, a static initializer may read a `const` object.
#include "check.h"

static int cells[3];
static const char *const name = "name";
static int *const middle = cells + 1;
static const struct { const char *text; int *cell; } entry = {name, middle + 1};
static const char *const again = entry.text, *const third = again;

static int is_second(enum { FIRST, SECOND } which) { return which == SECOND; }

int main(void)
{
    CHECK(entry.text == name && entry.cell == &cells[2] && third == name);
    register int kept[2] = {1, 2};
    CHECK(is_second(kept[0]) && __builtin_expect_with_probability(kept[1], 2, 0.9) == 2);
}
