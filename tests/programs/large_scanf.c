/* The conversions of sscanf, and what it returns when they fail. */
#include <stdio.h>

int main(void)
{
    int a, b, c, consumed;
    int count = sscanf(" 12345 0x1F,-017 %", "%3d%*d %i,%i %%%n", &a, &b, &c, &consumed);
    printf("%d: %d %d %d %d\n", count, a, b, c, consumed);

    signed char tiny;
    unsigned short half;
    long long wide;
    float single;
    double number;
    count = sscanf("-5 ffff -9000000000 1.5e3 0x1.8p-1", "%hhd%hx%lld%f%lg", &tiny, &half, &wide, &single, &number);
    printf("%d: %d %u %lld %g %g\n", count, tiny, half, wide, single, number);

    char key[10], value[10], pair[3] = "", rest[10];
    count = sscanf("user-id=a b]c;xyz  end", "%[a-z-]=%9[^;];%2c%*c%s", key, value, pair, rest);
    printf("%d: '%s' '%s' '%s' '%s'\n", count, key, value, pair, rest);

    printf("%d ", sscanf("  ", "%d", &a));
    printf("%d ", sscanf("x", "%d", &a));
    printf("%d ", sscanf("1", "%d%d", &a, &b));
    printf("%d\n", sscanf("1;2", "%d,%d", &a, &b));
    return 0;
}
