#include <stdio.h>
#include <visits.h>

int main(void) {
    printf("visit %d\n", visit());
    *(volatile int *)0x30010 = 1234;
}
