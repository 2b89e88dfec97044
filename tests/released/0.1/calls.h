/* Arguments and results of each kind that an ABI has a rule for. */
struct pair { float real; int whole; };
struct reals { float first, second; };
struct large { char tag; long long wide; unsigned bits : 3; short parts[3]; };

long long spread(signed char narrow, long long wide, int third, long long last, unsigned short late);
struct pair turn(struct reals both, struct pair pair, double a, double b, double c, double d, float e);
struct large grow(struct large large);
long total(int count, ...);
int use_library(long long dividend, int divisor);
