#if -1 < 0u || (1 ? -1 : 0u) < 0 || 0xffffffffffffffff < 0 || -7 / 2 != -3 || -1 >> 70 != -1
wrong
#elif 0 && 1 / 0 || (1 || 1 % 0) && '\377' < 0 && L'\xff' == 255 && 'ab' == 0x6162 && '\n' == 10
right
#elif 1 / 0
#endif
#if 0
don't "mind /* this
/*
#endif */
#if nested
#else
#unknown
#endif
#elifndef absent
right
#endif
#define has(x) defined(absent) + x
%:if has(010) == 8 && __has_attribute(__packed__) && !__has_builtin(x) && 1 + 2 * 3 == 7 && (0 ? 1 : 0 ? 2 : 3) == 3
right
#endif extra
#define has(x) other
#warning it's only a warning
