/* What the library needs from the machine. start/ defines it, on the board's ports and the linker's symbols. */
#ifndef _ISACC_SYSTEM_H
#define _ISACC_SYSTEM_H

#include <isacc/size.h>

/* Returns the next character of standard input, or -1. */
int __read_input(void);
void __write_error(char);
void __write_error_text(const char *);

/* Stores the cycles since reset and returns the cycles in a second, or returns 0 if there is no clock. */
unsigned long long __read_clock(unsigned long long *cycles);

/* The first address past the heap. */
char *__heap_top(void);
/* Adds `size` units to the heap and returns the first, or returns NULL if they would crowd the stack. */
void *__heap_grow(size_t size);
void __heap_shrink(size_t size);
/* Under Linux: the first address that the heap has never held. */
char *__heap_untouched(void);

/* Returns `argv`, and stores `argc`. */
char **__read_arguments(int *count);
void __run_exit_handlers(void);

/* The units from `address` to the next multiple of `alignment`, which is a power of two. */
static inline size_t __padding(const void *address, size_t alignment)
{
    return -(size_t)address & (alignment - 1);
}

#endif
