// Invalid C that GCC accepts gets a warning.
#define BARE __VA_ARGS__ // warning: needs a macro with a bare `...`
static int missing(void); // warning: used, but never defined
int call(void) { return missing(); }
