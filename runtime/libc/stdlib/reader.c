/* The steps that number parsers are made of. */
#include <ctype.h>
#include <isacc/reader.h>

int __reader_peek(Reader *reader)
{
    if (reader->consumed == reader->limit)
        return EOF;
    if (reader->stream)
        return ungetc(fgetc(reader->stream), reader->stream);
    unsigned char character = reader->string[reader->consumed];
    return character ? (int)character : EOF;
}

void __reader_advance(Reader *reader)
{
    reader->consumed++;
    if (reader->stream)
        fgetc(reader->stream);
}

int __reader_take(Reader *reader, int wanted)
{
    if (tolower(__reader_peek(reader)) != wanted)
        return 0;
    __reader_advance(reader);
    return 1;
}

int __reader_digit(Reader *reader, int base)
{
    int character = tolower(__reader_peek(reader));
    int digit = isdigit(character) ? character - '0' : islower(character) ? character - 'a' + 10 : base;
    if (digit >= base)
        return -1;
    __reader_advance(reader);
    return digit;
}

int __reader_sign(Reader *reader)
{
    return !__reader_take(reader, '+') && __reader_take(reader, '-');
}

void __reader_skip_space(Reader *reader)
{
    while (isspace(__reader_peek(reader)))
        __reader_advance(reader);
}
