one

two _Pragma("inline") three
#include <next.h>
#line 100 "other.y"
__LINE__ __FILE__
