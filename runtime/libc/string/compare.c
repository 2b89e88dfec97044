/* Ordering strings and blocks of memory, by unsigned characters. */
#include <ctype.h>
#include <string.h>

static int order(unsigned char left, unsigned char right)
{
#if __SCHAR_MAX__ < __INT_MAX__
    return left - right;
#else
    return left < right ? -1 : left != right;
#endif
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *a = left, *b = right, *end = a + size; a != end; a++, b++) {
        if (*a != *b)
            return order(*a, *b);
    }
    return 0;
}

int strcmp(const char *left, const char *right)
{
    for (; *left == *right; left++, right++) {
        if (!*left)
            return 0;
    }
    return order(*left, *right);
}

int strncmp(const char *left, const char *right, size_t limit)
{
    for (; limit; limit--, left++, right++) {
        if (*left != *right || !*left)
            return order(*left, *right);
    }
    return 0;
}

static int compare_folded(const char *left, const char *right, size_t limit)
{
    for (; limit; limit--, left++, right++) {
        int difference = order(tolower((unsigned char)*left), tolower((unsigned char)*right));
        if (difference || !*left)
            return difference;
    }
    return 0;
}

int strcasecmp(const char *left, const char *right) { return compare_folded(left, right, (size_t)-1); }
int strncasecmp(const char *left, const char *right, size_t limit) { return compare_folded(left, right, limit); }
int strcoll(const char *left, const char *right) { return strcmp(left, right); }
int bcmp(const void *left, const void *right, size_t size) { return memcmp(left, right, size); }
