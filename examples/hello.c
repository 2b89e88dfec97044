#include <stdio.h>

int main(void)
{
    printf("Hello from a CPU with %d-bit int!\n", (int)sizeof(int) * __CHAR_BIT__);
    return 0;
}
