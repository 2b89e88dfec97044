/*
 * C's standard streams on the board `game`: output goes to the console, and input comes from the keyboard a line at
 * a time.
 */
#include <isacc/system.h>
#include <stdio.h>
#include <symphony.h>

enum { LINE_CAPACITY = 256 };

/* The screen is left alone until the program has something to say or ask. */
static void open_console(void)
{
    static char is_open;
    if (!is_open)
        console_open();
    is_open = 1;
}

int putchar(int character)
{
    open_console();
    console_put(character);
    return (unsigned char)character;
}

int __read_input(void)
{
    static char line[LINE_CAPACITY];
    static size_t length, position;
    if (position == length) {
        open_console();
        length = console_read_line(line, sizeof line);
        line[length++] = '\n';
        position = 0;
    }
    return line[position++];
}
