/* Text to integers, in any base and with range checks. */
#include <errno.h>
#include <isacc/reader.h>
#include <limits.h>
#include <stdint.h>

static int read_prefix(Reader *reader, int base)
{
    if ((base == 0 || base == 16) && __reader_take(reader, '0')) {
        reader->accepted = reader->consumed;
        return __reader_take(reader, 'x') || base == 16 ? 16 : 8;
    }
    return base ? base : 10;
}

unsigned long long __read_integer(Reader *reader, int base, int is_signed, unsigned long long greatest)
{
    int negative = __reader_sign(reader), overflowed = 0;
    base = read_prefix(reader, base);
    greatest += is_signed && negative;
    unsigned long long value = 0;
    for (int digit; (digit = __reader_digit(reader, base)) >= 0; reader->accepted = reader->consumed) {
        /* No base reaches 64, so only the last few digits pay for a division. */
        overflowed |= value >= greatest / 64 && value > (greatest - digit) / base;
        value = value * base + digit;
    }
    if (overflowed) {
        errno = ERANGE;
        return greatest;
    }
    return negative ? -value : value;
}

static unsigned long long parse(const char *text, char **end, int base, int is_signed, unsigned long long greatest)
{
    Reader reader;
    unsigned long long value = 0;
    start_number(&reader, text);
    if (base < 0 || base == 1 || base > 36)
        errno = EINVAL;
    else
        value = __read_integer(&reader, base, is_signed, greatest);
    finish_number(&reader, end);
    return value;
}

long strtol(const char *text, char **end, int base) { return parse(text, end, base, 1, LONG_MAX); }
long long strtoll(const char *text, char **end, int base) { return parse(text, end, base, 1, LLONG_MAX); }
intmax_t strtoimax(const char *text, char **end, int base) { return parse(text, end, base, 1, INTMAX_MAX); }
unsigned long strtoul(const char *text, char **end, int base) { return parse(text, end, base, 0, ULONG_MAX); }
unsigned long long strtoull(const char *text, char **end, int base) { return parse(text, end, base, 0, ULLONG_MAX); }
uintmax_t strtoumax(const char *text, char **end, int base) { return parse(text, end, base, 0, UINTMAX_MAX); }
