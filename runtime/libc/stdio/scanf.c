/* The scanf family. Numbers are read by the code behind strtol and strtod. */
#include <ctype.h>
#include <isacc/reader.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "specifier.h"

/* Returns the `]` that ends the set after a `[`, or the end of the format. */
static const char *end_of_set(const char *set)
{
    set += *set == '^';
    set += *set == ']';
    return set + strcspn(set, "]");
}

static int is_in_set(const char *set, int character)
{
    const unsigned char *end = (const unsigned char *)end_of_set(set);
    int inverted = *set == '^';
    for (const unsigned char *next = (const unsigned char *)set + inverted; next != end; next++) {
        int first = *next;
        if (next[1] == '-' && end - next > 2)
            next += 2;
        if (character >= first && character <= (int)*next)
            return !inverted;
    }
    return inverted;
}

static void store_character(void *place, size_t index, int is_wide, int character)
{
    if (place && is_wide)
        ((wchar_t *)place)[index] = character;
    else if (place)
        ((char *)place)[index] = character;
}

/* `format` points to the conversion: `c`, `s` or `[`. */
static int scan_text(Reader *reader, const char *format, void *place, int is_wide)
{
    size_t length = 0;
    for (int character; (character = __reader_peek(reader)) != EOF; __reader_advance(reader)) {
        if (*format == 's' ? isspace(character) : *format == '[' && !is_in_set(format + 1, character))
            break;
        store_character(place, length++, is_wide, character);
    }
    if (length && *format != 'c')
        store_character(place, length, is_wide, 0);
    return length != 0;
}

static int base_of(int conversion)
{
    switch (conversion) {
    case 'i': return 0;
    case 'o': return 8;
    case 'd': case 'u': return 10;
    case 'x': case 'X': case 'p': return 16;
    default: return -1;
    }
}

static int scan_number(Reader *reader, int conversion, void *place, int length)
{
    size_t start = reader->consumed;
    int base = base_of(conversion);
    union { unsigned long long integer; float single; double wide; } value;
    if (base >= 0) {
        int is_signed = conversion == 'd' || conversion == 'i';
        value.integer = __read_integer(reader, base, is_signed, is_signed ? LLONG_MAX : ULLONG_MAX);
    } else if (!strchr("aefg", tolower(conversion))) {
        return 0;
    } else if (length == LENGTH_INT) {
        value.single = __read_single(reader);
    } else {
        value.wide = __read_double(reader);
    }

    /* A stream cannot give back the tail of something like "1e+", so that is a mismatch. */
    if (reader->consumed == start || reader->accepted != reader->consumed)
        return 0;
    if (!place)
        return 1;
    if (conversion == 'p')
        *(void **)place = (void *)(size_t)value.integer;
    else if (base >= 0)
        STORE_INTEGER(place, length, value.integer);
    else if (length == LENGTH_INT)
        *(float *)place = value.single;
    else
        *(double *)place = value.wide;
    return 1;
}

/* Scans the conversion at `format`, and returns whether it matched, or EOF if the input had ended. */
static int scan_field(Reader *reader, const char *format, int width, void *place, int length)
{
    if (*format != 'c' && *format != '[')
        __reader_skip_space(reader);
    if (__reader_peek(reader) == EOF)
        return EOF;
    if (width || *format == 'c')
        reader->limit = reader->consumed + (width ? width : 1);
    int matched = *format == 'c' || *format == 's' || *format == '['
                      ? scan_text(reader, format, place, length == LENGTH_LONG)
                      : scan_number(reader, *format, place, length);
    reader->limit = NO_LIMIT;
    return matched;
}

static int scan_literal(Reader *reader, unsigned char wanted)
{
    if (isspace(wanted) || wanted == '%')
        __reader_skip_space(reader);
    if (isspace(wanted))
        return 1;
    int character = __reader_peek(reader);
    if (character != (int)wanted)
        return character == EOF ? EOF : 0;
    __reader_advance(reader);
    return 1;
}

static int scan(Reader reader, const char *format, va_list list)
{
    int assigned = 0, outcome = 1;
    reader.limit = NO_LIMIT;
    for (; outcome == 1 && *format; format++) {
        if (*format != '%' || *++format == '%') {
            outcome = scan_literal(&reader, *format);
            continue;
        }
        int is_skipped = *format == '*';
        format += is_skipped;
        int width = parse_count(&format), length = parse_length(&format);
        const char *last = *format == '[' ? end_of_set(format + 1) : format;
        if (!*last)
            break;
        void *place = is_skipped ? NULL : va_arg(list, void *);
        if (*format != 'n') {
            outcome = scan_field(&reader, format, width, place, length);
            assigned += outcome == 1 && place;
        } else if (place) {
            STORE_INTEGER(place, length, reader.consumed);
        }
        format = last;
    }
    return outcome == EOF && !assigned ? EOF : assigned;
}

int vfscanf(FILE *stream, const char *format, va_list list) { return scan((Reader){.stream = stream}, format, list); }
int vsscanf(const char *text, const char *format, va_list list) { return scan((Reader){.string = text}, format, list); }
int vscanf(const char *format, va_list list) { return vfscanf(stdin, format, list); }

int fscanf(FILE *stream, const char *format, ...) { RETURN_WITH_LIST(vfscanf(stream, format, list)); }
int sscanf(const char *text, const char *format, ...) { RETURN_WITH_LIST(vsscanf(text, format, list)); }
int scanf(const char *format, ...) { RETURN_WITH_LIST(vfscanf(stdin, format, list)); }
