#ifndef LEAKY
#define LEAKY
#else
again
#endif
