/* Flags, widths and precisions, and printing into a buffer that is too short. */
#include <stddef.h>
#include <stdio.h>

int main(void)
{
    printf("[%d] [%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%6.3d] [%.0d]\n", -32767, 42, 42, -42, 42, 42, 7, -7, 0);
    printf("[%u] [%x] [%#X] [%#o] [%#x] [%#06x]\n", 65535u, 0xBEEFu, 0xBEEFu, 8u, 0u, 10u);
    printf("[%c] [%3c] [%s] [%6s] [%-6s] [%.2s] [%%]\n", 'a', 'b', "text", "text", "text", "text");
    printf("[%*d] [%*d] [%.*d] [%.*s]\n", 4, 1, -4, 2, 3, 3, -1, "all");
    printf("[%hhd] [%hd] [%zu] [%td]\n", (signed char)-5, (short)-300, sizeof(char[9]), (ptrdiff_t)-2);
    printf("[%ld] [%lx] [%lld] [%llo]\n", -2147483647L, 0xDEADBEEFUL, -9223372036854775807LL, 1ULL << 63);

    char buffer[8];
    int length = snprintf(buffer, sizeof buffer, "%d-%s", 12345, "abcdef"), before;
    printf("%d %s%n %d\n", length, buffer, &before, snprintf(NULL, 0, "%5d", 1));
    length = sprintf(buffer, "%02x:%02d", 10, before);
    fprintf(stdout, "%d %s\n", length, buffer);
    return 0;
}
