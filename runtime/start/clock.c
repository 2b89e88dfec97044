/* The board's cycle counter. */
#include <isacc/system.h>

#include "port.h"

unsigned long long __read_clock(unsigned long long *cycles)
{
    *cycles = 0;
#if defined __ISACC_CLOCK__ && defined __ISACC_CLOCK_RATE__
    PORT(__ISACC_CLOCK__) = 0;
    for (int place = 0; place < 64; place += __ISACC_WORD_BITS__)
        *cycles |= (unsigned long long)PORT(__ISACC_CLOCK__) << place;
    return __ISACC_CLOCK_RATE__;
#else
    return 0;
#endif
}
