/* The strings of the closure language. A function that is given its first argument changes it in place if it can. */
#include "object.h"

extern int putchar(int);
extern void *memcpy(void *, const void *, size_t);
extern void *memmove(void *, const void *, size_t);
extern size_t strlen(const char *);

#define TEXT(word) ((struct closure_string *)(size_t)(word))

static size_t length_of(Word string) { return TEXT(string)->length; }
static char *characters(Word string) { return TEXT(string)->characters; }

/* The size of the block for a length. A long one is rounded up by at most a quarter, which gives it room to grow. */
static size_t size_for(size_t length)
{
    size_t size = 2 + length / sizeof(Word), step = 1;
    for (size_t bound = 8; bound && size > bound; bound *= 2)
        step *= 2;
    return (size + step - 1) & -step;
}

static Word with_length(Word string, size_t length)
{
    TEXT(string)->length = length;
    characters(string)[length] = 0;
    return string;
}

/* No length comes so near the greatest `Int` that a sum of two, or a size, could wrap. */
static Word new_string(size_t length, Word place)
{
    if (length > (size_t)-1 / 2)
        __closure_fail(place, WORD("the heap is exhausted"));
    return with_length(__closure_allocate(size_for(length), STRING, place), length);
}

static Word copy_of(const char *text, size_t count, size_t length, Word place)
{
    Word string = new_string(length, place);
    memcpy(characters(string), text, count);
    return string;
}

/* A literal also has a count for the program itself. */
static int is_unique(Word string)
{
    return header(WORDS(string))->count == (header(WORDS(string))->kind == LITERAL ? 2 : 1);
}

/* Takes a string, and gives one with no other owner: `count` characters from `start`, then room up to `length`. */
static Word reshaped(Word string, size_t start, size_t count, size_t length, Word place)
{
    int has_room = header(WORDS(string))->kind == LITERAL ? length <= length_of(string)
                                                           : size_for(length) == size_for(length_of(string));
    if (is_unique(string) && has_room) {
        if (start)
            memmove(characters(string), characters(string) + start, count);
        return with_length(string, length);
    }
    Word copy = copy_of(characters(string) + start, count, length, place);
    __closure_release(string);
    return copy;
}

static Word lengthened(Word string, size_t more, Word place)
{
    return reshaped(string, 0, length_of(string), length_of(string) + more, place);
}

static _Noreturn void out_of_range(Word place)
{
    __closure_fail(place, WORD("index out of range"));
}

void __closure_free_string(Word string)
{
    __closure_free(string, size_for(length_of(string)));
}

Word __closure_copy_characters(Word text, Word place)
{
    const char *found = text ? (const char *)(size_t)text : "";
    return copy_of(found, strlen(found), strlen(found), place);
}

void __closure_print(Word string)
{
    for (const char *next = characters(string), *end = next + length_of(string); next != end; next++)
        putchar((unsigned char)*next);
}

Word __closure_string_length(Word string)
{
    return TEXT(string)->length;
}

Word __closure_string_ref(Word string, Word index, Word place)
{
    if (index >= __closure_string_length(string))
        out_of_range(place);
    return (unsigned char)characters(string)[index];
}

Word __closure_string_equal(Word first, Word second)
{
    size_t index = length_of(first);
    if (index != length_of(second))
        return 0;
    while (index--)
        if (characters(first)[index] != characters(second)[index])
            return 0;
    return 1;
}

Word __closure_string_append(Word first, Word second, Word place)
{
    size_t start = length_of(first);
    Word joined = lengthened(first, length_of(second), place);
    memcpy(characters(joined) + start, characters(second), length_of(second));
    return joined;
}

Word __closure_substring(Word string, Word start, Word end, Word place)
{
    if (end > __closure_string_length(string) || start > end)
        out_of_range(place);
    return reshaped(string, start, end - start, end - start, place);
}

Word __closure_reverse(Word string, Word place)
{
    Word reversed = lengthened(string, 0, place);
    for (char *front = characters(reversed), *back = front + length_of(reversed); back - front > 1; front++) {
        char first = *front;
        *front = *--back;
        *back = first;
    }
    return reversed;
}

Word __closure_int_to_string(Word number, Word place)
{
    char digits[__CLOSURE_BITS / 3 + 2], *end = digits + sizeof digits, *first = end;
    int is_negative = (closure_int)number < 0;
    Word rest = is_negative ? -number : number;
    do
        *--first = '0' + rest % 10;
    while (rest /= 10);
    if (is_negative)
        *--first = '-';
    return copy_of(first, end - first, end - first, place);
}

Word __closure_read_line(Word place)
{
    Word line = new_string(0, place);
    for (int character = 0; character != '\n' && (character = __read_input()) >= 0;) {
        line = lengthened(line, 1, place);
        characters(line)[length_of(line) - 1] = character;
    }
    return line;
}
