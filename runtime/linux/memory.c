/* Memory and strings a word at a time. Linux lets a program reach a word at any address. */
#include <isacc/size.h>

typedef size_t __attribute__((aligned(1))) Word;
typedef unsigned __attribute__((aligned(1))) Half;

enum { WORD = sizeof(Word), STRIDE = 4 * WORD };

#define AT(Type, base, offset) (*(Type *)((char *)(base) + (offset)))
#define ONES ((size_t)-1 / 0xFF)
#define HAS_ZERO(word) (((word) - ONES) & ~(word) & ONES << 7)

/* Up to a stride, as two parts that may overlap. All is read before anything is written. */
static inline __attribute__((always_inline)) void copy_short(char *to, const char *from, size_t size)
{
    if (size > 2 * WORD) {
        Word a = AT(Word, from, 0), b = AT(Word, from, WORD), c = AT(Word, from, size - 2 * WORD), d = AT(Word, from, size - WORD);
        AT(Word, to, 0) = a, AT(Word, to, WORD) = b, AT(Word, to, size - 2 * WORD) = c, AT(Word, to, size - WORD) = d;
    } else if (size >= WORD) {
        Word first = AT(Word, from, 0), last = AT(Word, from, size - WORD);
        AT(Word, to, 0) = first, AT(Word, to, size - WORD) = last;
    } else if (size >= sizeof(Half)) {
        Half first = AT(Half, from, 0), last = AT(Half, from, size - sizeof(Half));
        AT(Half, to, 0) = first, AT(Half, to, size - sizeof(Half)) = last;
    } else if (size) {
        char first = from[0], middle = from[size / 2], last = from[size - 1];
        to[0] = first, to[size / 2] = middle, to[size - 1] = last;
    }
}

static inline __attribute__((always_inline)) void copy_stride(char *to, const char *from)
{
    Word a = AT(Word, from, 0), b = AT(Word, from, WORD), c = AT(Word, from, 2 * WORD), d = AT(Word, from, 3 * WORD);
    AT(Word, to, 0) = a, AT(Word, to, WORD) = b, AT(Word, to, 2 * WORD) = c, AT(Word, to, 3 * WORD) = d;
}

static inline __attribute__((always_inline)) void copy_upwards(char *to, const char *from, size_t size)
{
    for (; size > STRIDE; size -= STRIDE, to += STRIDE, from += STRIDE)
        copy_stride(to, from);
    copy_short(to, from, size);
}

void *memcpy(void *to, const void *from, size_t size)
{
    copy_upwards(to, from, size);
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((size_t)to - (size_t)from < size) {
        for (; size > STRIDE; size -= STRIDE)
            copy_stride((char *)to + size - STRIDE, (const char *)from + size - STRIDE);
    }
    copy_upwards(to, from, size);
    return to;
}

void *memset(void *destination, int value, size_t size)
{
    char *to = destination, *end = to + size;
    Word pattern = (unsigned char)value * ONES;
    if (size >= WORD) {
        for (; end - to > STRIDE; to += STRIDE)
            AT(Word, to, 0) = AT(Word, to, WORD) = AT(Word, to, 2 * WORD) = AT(Word, to, 3 * WORD) = pattern;
        for (; end - to > WORD; to += WORD)
            AT(Word, to, 0) = pattern;
        AT(Word, end, -WORD) = pattern;
    } else if (size >= sizeof(Half)) {
        AT(Half, to, 0) = AT(Half, to, size - sizeof(Half)) = pattern;
    } else if (size) {
        to[0] = to[size / 2] = end[-1] = value;
    }
    return destination;
}

int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left, *b = right, *end = a + size;
    while (end - a >= WORD && AT(Word, a, 0) == AT(Word, b, 0))
        a += WORD, b += WORD;
    for (; a != end; a++, b++) {
        if (*a != *b)
            return *a - *b;
    }
    return 0;
}

/* Searches read aligned words, which cannot cross into a page that the text does not reach. */
void *memchr(const void *block, int wanted, size_t size)
{
    const unsigned char *next = block;
    size_t pattern = (unsigned char)wanted * ONES;
    for (; size; size--, next++) {
        if (!((size_t)next % WORD)) {
            while (size > WORD && !HAS_ZERO(*(const size_t *)next ^ pattern))
                size -= WORD, next += WORD;
        }
        if (*next == (unsigned char)wanted)
            return (void *)next;
    }
    return NULL;
}

size_t strlen(const char *text)
{
    const char *next = text;
    for (; (size_t)next % WORD; next++) {
        if (!*next)
            return next - text;
    }
    while (!HAS_ZERO(*(const size_t *)next))
        next += WORD;
    while (*next)
        next++;
    return next - text;
}
