#include <stdio.h>

volatile int six = 6;

int main(void) { printf("hello %d\n", six * 7); }
