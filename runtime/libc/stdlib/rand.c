/* Marsaglia's 32-bit xorshift generator, which needs no multiplier. */
#include <isacc/exact.h>
#include <stdlib.h>

/* Mixed into the seed, because the generator takes a while to leave a state with few ones, and never leaves zero. */
#define SCRAMBLE ((Unsigned32)0x9E3779B9)

static Unsigned32 state = 1 ^ SCRAMBLE;

void srand(unsigned seed)
{
    state = (Unsigned32)seed ^ SCRAMBLE;
    state += !state;
}

int rand(void)
{
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return (int)(state & RAND_MAX);
}
