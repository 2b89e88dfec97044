/* 16-bit sums and differences, whose carries cross registers on an 8-bit CPU, kept in a structure. */
#include <stdio.h>

static volatile unsigned step = 0x1FF7;
static struct { unsigned char rounds; unsigned total; } account;

static void put_nibble(unsigned char value)
{
    putchar(value < 10 ? '0' + value : 'A' - 10 + value);
}

static void put_byte(unsigned char value)
{
    put_nibble(value >> 4);
    put_nibble(value & 15);
}

int main(void)
{
    for (; account.rounds < 8; account.rounds++) {
        account.total = account.total < 0x8000 ? account.total + step : account.total - 0x3456;
        put_byte(account.total >> 8);
        put_byte(account.total & 0xFF);
        putchar('\n');
    }
    return 0;
}
