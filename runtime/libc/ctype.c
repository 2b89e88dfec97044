/* Classes of ASCII characters, by ranges: a table would cost more memory than the tests do. */
#include <ctype.h>

#define IS_BETWEEN(character, first, last) ((unsigned)(character) - (first) <= (last) - (first))
#define CASE_BIT ('a' - 'A')

int isdigit(int character) { return IS_BETWEEN(character, '0', '9'); }
int islower(int character) { return IS_BETWEEN(character, 'a', 'z'); }
int isupper(int character) { return IS_BETWEEN(character, 'A', 'Z'); }
int isalpha(int character) { return IS_BETWEEN(character | CASE_BIT, 'a', 'z'); }
int isalnum(int character) { return isalpha(character) || isdigit(character); }
int isxdigit(int character) { return isdigit(character) || IS_BETWEEN(character | CASE_BIT, 'a', 'f'); }
int isblank(int character) { return character == ' ' || character == '\t'; }
int isspace(int character) { return character == ' ' || IS_BETWEEN(character, '\t', '\r'); }
int iscntrl(int character) { return (unsigned)character < ' ' || character == 0x7F; }
int isprint(int character) { return IS_BETWEEN(character, ' ', '~'); }
int isgraph(int character) { return IS_BETWEEN(character, '!', '~'); }
int ispunct(int character) { return isgraph(character) && !isalnum(character); }
int isascii(int character) { return (unsigned)character <= 0x7F; }
int toascii(int character) { return character & 0x7F; }
int tolower(int character) { return isupper(character) ? character + CASE_BIT : character; }
int toupper(int character) { return islower(character) ? character - CASE_BIT : character; }
