#include <next.h>
#include "once.h"
#include "include/second/../first/once.h"
#define NAME(stem) <stem.h>
#include NAME(guarded)
#include <guarded.h>
#undef GUARDED
#include <guarded.h>
#include <leaky.h>
#include <leaky.h>
#if __has_include(<once.h>) && !__has_include("absent.h") && defined __has_include
found
#endif
