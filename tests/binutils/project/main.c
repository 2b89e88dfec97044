#include <stdio.h>

int sum_of_squares(void);

int main(void)
{
    printf("%d\n", sum_of_squares());
}
