/* Dates as text, in the "C" locale. */
#include <time.h>

typedef struct {
    char *buffer;
    size_t size, length;
} Text;

static const char weekdays[7][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
static const char months[12][10] = {"January", "February", "March",     "April",   "May",      "June",
                                    "July",    "August",   "September", "October", "November", "December"};

static void put(Text *text, char character)
{
    if (text->length < text->size)
        text->buffer[text->length++] = character;
}

static void put_name(Text *text, const char (*names)[10], unsigned count, unsigned index, int is_whole)
{
    const char *name = index < count ? names[index] : "?";
    for (int place = 0; name[place] && (is_whole || place < 3); place++)
        put(text, name[place]);
}

static void put_number(Text *text, long value, int width, char padding)
{
    if (value < 0) {
        put(text, '-');
        value = -value;
    }
    if (value >= 10)
        put_number(text, value / 10, width - 1, padding);
    for (; value < 10 && width > 1; width--)
        put(text, padding);
    put(text, '0' + value % 10);
}

static int days_in_year(long year)
{
    return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* ISO 8601 counts weeks from Monday, and gives each to the year of its Thursday. Moves `year` there. */
static int iso_week(const struct tm *date, long *year)
{
    int thursday = date->tm_yday - (date->tm_wday + 6) % 7 + 3;
    if (thursday < 0)
        thursday += days_in_year(--*year);
    else if (thursday >= days_in_year(*year))
        thursday -= days_in_year((*year)++);
    return thursday / 7 + 1;
}

/* The format that a conversion abbreviates, if any. */
static const char *expansion(char conversion, const struct tm *date)
{
    switch (conversion) {
    case 'c': return "%a %b %e %T %Y";
    case 'D': case 'x': return "%m/%d/%y";
    case 'F': return "%Y-%m-%d";
    case 'n': return "\n";
    case 'p': return date->tm_hour < 12 ? "AM" : "PM";
    case 'r': return "%I:%M:%S %p";
    case 'R': return "%H:%M";
    case 't': return "\t";
    case 'T': case 'X': return "%H:%M:%S";
    case 'z': return "+0000";
    case 'Z': return "UTC";
    default: return NULL;
    }
}

static void put_field(Text *text, char conversion, const struct tm *date)
{
    long year = date->tm_year + 1900L, iso_year = year, value;
    int week = iso_week(date, &iso_year), from_monday = (date->tm_wday + 6) % 7, width = 2;
    switch (conversion) {
    case 'a': case 'A': put_name(text, weekdays, 7, date->tm_wday, conversion == 'A'); return;
    case 'b': case 'h': case 'B': put_name(text, months, 12, date->tm_mon, conversion == 'B'); return;
    case 'C': value = year / 100; break;
    case 'd': case 'e': value = date->tm_mday; break;
    case 'g': value = iso_year % 100; break;
    case 'G': value = iso_year, width = 1; break;
    case 'H': value = date->tm_hour; break;
    case 'I': value = (date->tm_hour + 11) % 12 + 1; break;
    case 'j': value = date->tm_yday + 1, width = 3; break;
    case 'm': value = date->tm_mon + 1; break;
    case 'M': value = date->tm_min; break;
    case 'S': value = date->tm_sec; break;
    case 'u': value = from_monday + 1, width = 1; break;
    case 'U': value = (date->tm_yday + 7 - date->tm_wday) / 7; break;
    case 'V': value = week; break;
    case 'w': value = date->tm_wday, width = 1; break;
    case 'W': value = (date->tm_yday + 7 - from_monday) / 7; break;
    case 'y': value = year % 100; break;
    case 'Y': value = year, width = 1; break;
    default: put(text, conversion); return;
    }
    put_number(text, value, width, conversion == 'e' ? ' ' : '0');
}

static void put_date(Text *text, const char *format, const struct tm *date)
{
    for (; *format; format++) {
        if (*format != '%' || !format[1]) {
            put(text, *format);
            continue;
        }
        /* This locale has no alternative forms. */
        format += (format[1] == 'E' || format[1] == 'O') && format[2] ? 2 : 1;
        const char *longer = expansion(*format, date);
        if (longer)
            put_date(text, longer, date);
        else
            put_field(text, *format, date);
    }
}

size_t strftime(char *buffer, size_t size, const char *format, const struct tm *date)
{
    Text text = {buffer, size, 0};
    put_date(&text, format, date);
    if (text.length == size)
        return 0;
    buffer[text.length] = 0;
    return text.length;
}

char *asctime(const struct tm *date)
{
    static char line[sizeof "Thu Jan  1 00:00:00 1970\n"];
    return date && strftime(line, sizeof line, "%c\n", date) ? line : NULL;
}

char *ctime(const time_t *moment)
{
    return asctime(localtime(moment));
}
