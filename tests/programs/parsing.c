/* Text to integers. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static const char *const texts[] = {"  -1234567 rest", "+0x7fZ", "0755", "0x", "z", "-"};
    char *end;
    for (int index = 0; index < 6; index++) {
        long value = strtol(texts[index], &end, 0);
        printf("%ld '%s'\n", value, end);
    }
    printf("%d %ld %lu\n", atoi(" -321x"), atol("2000000000"), strtoul("zz", NULL, 36));
    int clamped = strtol("-99999999999999999999999", NULL, 10) == LONG_MIN;
    printf("%d %d\n", clamped, errno == ERANGE);
    printf("%d %d %ld\n", div(-7, 2).rem, abs(-9), ldiv(1000000, 7).quot);
    return 0;
}
