int putchar(int character) {
    *(volatile int *)0x30000 = character == 'v' ? 'V' : character;
    return character;
}
