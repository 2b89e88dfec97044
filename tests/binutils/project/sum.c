#include "sum.h"

int sum_of_squares(void)
{
    int sum = 0;
    for (int number = 1; number <= LAST; number++)
        sum += number * number;
    return sum;
}
