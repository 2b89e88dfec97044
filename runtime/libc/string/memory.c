/* Copying and filling, which the compiler also calls. Whole words move when both ends are aligned. */
#include <isacc/exact.h>
#include <isacc/size.h>

/* A CPU with 8-bit pointers has too little memory for the longer code to pay off. */
#if __ISACC_WORD_BITS__ > __CHAR_BIT__ && __SIZE_MAX__ > 0xFF && !defined __OPTIMIZE_SIZE__
#define BY_WORDS 1
#else
#define BY_WORDS 0
#endif

#define IS_ALIGNED(address) (!((size_t)(address) & (_Alignof(Word) - 1)))

/* Goes upwards, reading each word before it writes the next, so it is also right for an overlapping move down. */
static inline __attribute__((always_inline)) void copy_upwards(char *to, const char *from, size_t size)
{
    char *end = to + size;
#if BY_WORDS
    if (IS_ALIGNED((size_t)to | (size_t)from)) {
        Word *to_word = (Word *)to;
        const Word *from_word = (const Word *)from;
        for (; size >= 4 * sizeof(Word); size -= 4 * sizeof(Word), to_word += 4, from_word += 4) {
            to_word[0] = from_word[0];
            to_word[1] = from_word[1];
            to_word[2] = from_word[2];
            to_word[3] = from_word[3];
        }
        for (; size >= sizeof(Word); size -= sizeof(Word))
            *to_word++ = *from_word++;
        to = (char *)to_word;
        from = (const char *)from_word;
    }
#endif
    while (to != end)
        *to++ = *from++;
}

void *memcpy(void *destination, const void *source, size_t size)
{
    copy_upwards(destination, source, size);
    return destination;
}

void *memmove(void *destination, const void *source, size_t size)
{
    if ((size_t)((size_t)destination - (size_t)source) >= size) {
        copy_upwards(destination, source, size);
        return destination;
    }
    char *to = (char *)destination + size;
    const char *from = (const char *)source + size;
#if BY_WORDS
    if (IS_ALIGNED((size_t)to | (size_t)from)) {
        for (; size >= sizeof(Word); size -= sizeof(Word)) {
            to -= sizeof(Word);
            from -= sizeof(Word);
            *(Word *)to = *(const Word *)from;
        }
    }
#endif
    while (to != destination)
        *--to = *--from;
    return destination;
}

void *memset(void *destination, int value, size_t size)
{
    unsigned char *to = destination, *end = to + size;
#if BY_WORDS
    if (size >= 2 * sizeof(Word)) {
        Word pattern = (unsigned char)value;
        for (size_t filled = 1; filled < sizeof(Word); filled++)
            pattern |= pattern << __CHAR_BIT__;
        for (; !IS_ALIGNED(to); size--)
            *to++ = value;
        Word *word = (Word *)to;
        for (; size >= 4 * sizeof(Word); size -= 4 * sizeof(Word), word += 4)
            word[0] = word[1] = word[2] = word[3] = pattern;
        for (; size >= sizeof(Word); size -= sizeof(Word))
            *word++ = pattern;
        to = (unsigned char *)word;
    }
#endif
    while (to != end)
        *to++ = value;
    return destination;
}
