/* In the "C" locale only ASCII characters belong to a class. */
#include <ctype.h>
#include <wctype.h>

static int narrowed(wint_t wide)
{
    return wide <= 0x7F ? (int)wide : -1;
}

int iswalnum(wint_t wide) { return isalnum(narrowed(wide)); }
int iswalpha(wint_t wide) { return isalpha(narrowed(wide)); }
int iswblank(wint_t wide) { return isblank(narrowed(wide)); }
int iswcntrl(wint_t wide) { return iscntrl(narrowed(wide)); }
int iswdigit(wint_t wide) { return isdigit(narrowed(wide)); }
int iswgraph(wint_t wide) { return isgraph(narrowed(wide)); }
int iswlower(wint_t wide) { return islower(narrowed(wide)); }
int iswprint(wint_t wide) { return isprint(narrowed(wide)); }
int iswpunct(wint_t wide) { return ispunct(narrowed(wide)); }
int iswspace(wint_t wide) { return isspace(narrowed(wide)); }
int iswupper(wint_t wide) { return isupper(narrowed(wide)); }
int iswxdigit(wint_t wide) { return isxdigit(narrowed(wide)); }
wint_t towlower(wint_t wide) { return iswupper(wide) ? (wint_t)tolower(wide) : wide; }
wint_t towupper(wint_t wide) { return iswlower(wide) ? (wint_t)toupper(wide) : wide; }
