#include <stdio.h>

int main(void) {
    for (int count = 0; count < 4;) {
        int event = *(volatile int *)0x300000;
        if (event) printf("%d\n", event), count++;
    }
    return *(volatile int *)0x500000;
}
