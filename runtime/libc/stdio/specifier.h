/* What printf and scanf share: widths and length modifiers. `long double` is `double`, so `L` reads as `ll`. */
#include <stddef.h>

enum { LENGTH_CHAR = -2, LENGTH_SHORT, LENGTH_INT, LENGTH_LONG, LENGTH_LONG_LONG, LENGTH_ODD_SIZE };

#define LENGTH_OF(type)                                     \
    (sizeof(type) == sizeof(int)         ? LENGTH_INT       \
     : sizeof(type) == sizeof(char)      ? LENGTH_CHAR      \
     : sizeof(type) == sizeof(short)     ? LENGTH_SHORT     \
     : sizeof(type) == sizeof(long)      ? LENGTH_LONG      \
     : sizeof(type) == sizeof(long long) ? LENGTH_LONG_LONG \
                                         : LENGTH_ODD_SIZE)

/* `size_t` is like no standard type where, say, pointers have 24 bits and `int` 16. */
#define IS_ODD_SIZE(length) (LENGTH_OF(size_t) == LENGTH_ODD_SIZE && (length) == LENGTH_ODD_SIZE)

static inline int parse_length(const char **format)
{
    for (int length = LENGTH_INT;; ++*format) {
        char letter = **format;
        if (letter == 'h')
            length--;
        else if (letter == 'l')
            length++;
        else if (letter == 'z' || letter == 't')
            length = LENGTH_OF(size_t);
        else if (letter == 'j' || letter == 'L')
            length = LENGTH_LONG_LONG;
        else
            return length;
    }
}

/* A macro, so that `value` is only as wide as the caller needs. */
#define STORE_INTEGER(place, length, value)  \
    do {                                     \
        if ((length) <= LENGTH_CHAR)         \
            *(signed char *)(place) = value; \
        else if (IS_ODD_SIZE(length))        \
            *(size_t *)(place) = value;      \
        else if ((length) == LENGTH_SHORT)   \
            *(short *)(place) = value;       \
        else if ((length) == LENGTH_INT)     \
            *(int *)(place) = value;         \
        else if ((length) == LENGTH_LONG)    \
            *(long *)(place) = value;        \
        else                                 \
            *(long long *)(place) = value;   \
    } while (0)

static inline int parse_count(const char **format)
{
    int count = 0;
    while (**format >= '0' && **format <= '9')
        count = count * 10 + (*(*format)++ - '0');
    return count;
}

/* The body of a variadic function, whose last named parameter is `format`. */
#define RETURN_WITH_LIST(call) \
    va_list list;              \
    va_start(list, format);    \
    int count = call;          \
    va_end(list);              \
    return count
