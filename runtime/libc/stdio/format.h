/*
 * The formatter behind the printf family. The including file chooses how much of it there is: WITH_LONG for integers
 * wider than `int` and pointers, and for wide strings; WITH_FLOAT for floats.
 */
#include <isacc/stream.h>
#include <stdarg.h>

#include "specifier.h"
#include "output.h"

#if WITH_LONG
typedef unsigned long long Magnitude;
typedef long long Integer;
#elif __SIZE_MAX__ / 2 > __INT_MAX__
typedef size_t Magnitude;
typedef ptrdiff_t Integer;
#else
typedef unsigned Magnitude;
typedef int Integer;
#endif

static const char *parse_field(Output *output, const char *format, va_list *arguments)
{
    int flags = 0;
    for (;; format++) {
        if (*format == '-')
            flags |= FLAG_LEFT;
        else if (*format == '0')
            flags |= FLAG_ZEROS;
        else if (*format == '+')
            flags |= FLAG_PLUS;
        else if (*format == ' ')
            flags |= FLAG_SPACE;
        else if (*format == '#')
            flags |= FLAG_ALTERNATE;
        else
            break;
    }
    /* The width, and after a point the precision. */
    output->precision = -1;
    for (int *number = &output->width;; number = &output->precision, format++) {
        if (*format == '*') {
            *number = va_arg(*arguments, int);
            format++;
        } else {
            *number = parse_count(&format);
        }
        if (*format != '.')
            break;
    }
    if (output->width < 0) {
        output->width = -output->width;
        flags |= FLAG_LEFT;
    }
    output->flags = flags;
    return format;
}

/* Returns the argument extended to the full width, with its sign if `is_signed`. */
static Magnitude next_integer(va_list *arguments, int length, int is_signed)
{
    if (IS_ODD_SIZE(length)) {
        size_t value = va_arg(*arguments, size_t);
        return is_signed ? (Magnitude)(ptrdiff_t)value : (Magnitude)value;
    }
    if (sizeof(Magnitude) > sizeof(long) && length >= LENGTH_LONG_LONG)
        return va_arg(*arguments, unsigned long long);
    if (sizeof(Magnitude) > sizeof(int) && length >= LENGTH_LONG) {
        long value = va_arg(*arguments, long);
        return is_signed ? (Magnitude)value : (Magnitude)(unsigned long)value;
    }
    int value = va_arg(*arguments, int);
    if (length == LENGTH_SHORT)
        value = is_signed ? (int)(short)value : (int)(unsigned short)value;
    else if (length <= LENGTH_CHAR)
        value = is_signed ? (int)(signed char)value : (int)(unsigned char)value;
    return is_signed ? (Magnitude)value : (Magnitude)(unsigned)value;
}

static void put_integer(Output *output, Magnitude value, int sign, int conversion)
{
    char digits[(sizeof value * __CHAR_BIT__ + 2) / 3];
    unsigned base = conversion == 'o' ? 8 : conversion == 'x' || conversion == 'X' ? 16 : 10;
    int length = 0;
    for (; value; value /= base)
        digits[length++] = digit_character(value % base, conversion);

    int padded = output->precision;
    if (padded < 0)
        padded = 1;
    else
        output->flags &= ~FLAG_ZEROS;
    if (padded <= length)
        padded = length + (base == 8 && output->flags & FLAG_ALTERNATE);
    const char *prefix = "";
    if (base == 16 && length && output->flags & FLAG_ALTERNATE)
        prefix = conversion == 'x' ? "0x" : "0X";

    __output_open(output, sign, prefix, padded);
    __output_repeat(output, '0', padded - length);
    while (length)
        __output_put(output, digits[--length]);
}

static int character_at(const void *text, int index, int is_wide)
{
    return WITH_LONG && is_wide ? (int)((const wchar_t *)text)[index] : ((const char *)text)[index];
}

static void put_string(Output *output, const void *text, int is_wide)
{
    if (!text) {
        text = "(null)";
        is_wide = 0;
    }
    int length = 0;
    while (length != output->precision && character_at(text, length, is_wide))
        length++;
    __output_open(output, 0, "", length);
    for (int index = 0; index < length; index++)
        __output_put(output, character_at(text, index, is_wide));
}

static void put_conversion(Output *output, int conversion, int length, va_list *arguments)
{
    int is_signed = conversion == 'd' || conversion == 'i';
    if (is_signed || conversion == 'u' || conversion == 'o' || conversion == 'x' || conversion == 'X') {
        Magnitude value = next_integer(arguments, length, is_signed);
        int negative = is_signed && (Integer)value < 0;
        put_integer(output, negative ? -value : value, is_signed ? sign_for(output, negative) : 0, conversion);
    } else if (conversion == 's') {
        put_string(output, va_arg(*arguments, const void *), length == LENGTH_LONG);
    } else if (conversion == 'c') {
        __output_open(output, 0, "", 1);
        __output_put(output, WITH_LONG && length == LENGTH_LONG ? (int)va_arg(*arguments, __WINT_TYPE__)
                                                                : va_arg(*arguments, int));
    } else if (conversion == 'p') {
        output->flags |= FLAG_ALTERNATE;
        put_integer(output, (size_t)va_arg(*arguments, void *), 0, 'x');
    } else if (conversion == 'n') {
        void *place = va_arg(*arguments, void *);
        STORE_INTEGER(place, WITH_LONG || length <= LENGTH_OF(Integer) ? length : LENGTH_INT, output->count);
#if WITH_FLOAT
    } else if ((conversion | ('a' - 'A')) == 'a' || (unsigned)(conversion | ('a' - 'A')) - 'e' <= 'g' - 'e') {
        __output_float(output, va_arg(*arguments, double), conversion);
#endif
    } else {
        /* What is not a conversion shows as it was typed. */
        if (conversion != '%')
            __output_put(output, '%');
        __output_put(output, conversion);
    }
}

/* Leaves `list` unused, so the caller may format with it again. */
static int format_to(Destination destination, char *memory, size_t room, const char *format, va_list list)
{
    Output output;
    output.destination = destination;
    output.next = memory;
    output.room = room;
    output.count = output.width = 0;
    va_list arguments;
    va_copy(arguments, list);
    while (*format) {
        if (*format++ != '%') {
            __output_put(&output, format[-1]);
            continue;
        }
        format = parse_field(&output, format, &arguments);
        int length = parse_length(&format);
        if (!*format)
            break;
        put_conversion(&output, *format++, length, &arguments);
        __output_repeat(&output, ' ', output.width);
    }
    va_end(arguments);
#ifdef __ISACC_LINUX__
    if (output.destination)
        __output_drain(&output);
    if (output.destination != destination)
        return EOF;
#endif
    return output.count;
}

static int format_to_string(char *string, size_t size, const char *format, va_list list)
{
    int count = format_to(TO_MEMORY, string, size ? size - 1 : 0, format, list);
    if (size)
        string[(unsigned)count < size ? (size_t)count : size - 1] = 0;
    return count;
}

#ifdef __ISACC_LINUX__
static int format_to_stream(FILE *stream, const char *format, va_list list)
{
    char chunk[OUTPUT_CHUNK];
    return format_to(stream, chunk, sizeof chunk, format, list);
}

#define PRINT_TO_CONSOLE format_to_stream(stdout, format, list)
#else
/* Text for a file is measured first and then formatted in place, which keeps files out of the character sink. */
static int format_to_stream(FILE *stream, const char *format, va_list list)
{
    if (!__stream_allows(stream, STREAM_WRITES))
        return EOF;
    if (!stream->file)
        return format_to(stream == stderr ? TO_STANDARD_ERROR : TO_STANDARD_OUTPUT, NULL, 0, format, list);
    int count = format_to(TO_MEMORY, NULL, 0, format, list);
    if (!count)
        return 0;
    char *space = __stream_reserve(stream, count);
    return space ? format_to(TO_MEMORY, space, count, format, list) : EOF;
}

#define PRINT_TO_CONSOLE format_to(TO_STANDARD_OUTPUT, NULL, 0, format, list)
#endif

#define PRINT_TO_STREAM format_to_stream(stream, format, list)
#define PRINT_TO_STRING(size) format_to_string(string, size, format, list)
