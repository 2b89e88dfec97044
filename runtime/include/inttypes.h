#ifndef _INTTYPES_H
#define _INTTYPES_H

#include <stdint.h>

typedef struct { intmax_t quot, rem; } imaxdiv_t;

intmax_t imaxabs(intmax_t);
imaxdiv_t imaxdiv(intmax_t, intmax_t);
intmax_t strtoimax(const char *__restrict, char **__restrict, int);
uintmax_t strtoumax(const char *__restrict, char **__restrict, int);

/* The length modifier of each type, found from its width. */
#if __INT_LEAST8_WIDTH__ == __INT_WIDTH__
#define __LENGTH_LEAST8 ""
#elif __INT_LEAST8_WIDTH__ == __SCHAR_WIDTH__
#define __LENGTH_LEAST8 "hh"
#else
#define __LENGTH_LEAST8 "l"
#endif
#if __INT_LEAST16_WIDTH__ == __INT_WIDTH__
#define __LENGTH_LEAST16 ""
#elif __INT_LEAST16_WIDTH__ == __SHRT_WIDTH__
#define __LENGTH_LEAST16 "h"
#else
#define __LENGTH_LEAST16 "l"
#endif
#if __INT_LEAST32_WIDTH__ == __INT_WIDTH__
#define __LENGTH_LEAST32 ""
#else
#define __LENGTH_LEAST32 "l"
#endif
#if __INT_LEAST64_WIDTH__ == __LONG_WIDTH__
#define __LENGTH_LEAST64 "l"
#else
#define __LENGTH_LEAST64 "ll"
#endif
#if __INT_FAST8_WIDTH__ == __INT_WIDTH__
#define __LENGTH_FAST8 ""
#elif __INT_FAST8_WIDTH__ == __SCHAR_WIDTH__
#define __LENGTH_FAST8 "hh"
#else
#define __LENGTH_FAST8 "l"
#endif
#if __INT_FAST16_WIDTH__ == __INT_WIDTH__
#define __LENGTH_FAST16 ""
#elif __INT_FAST16_WIDTH__ == __SHRT_WIDTH__
#define __LENGTH_FAST16 "h"
#else
#define __LENGTH_FAST16 "l"
#endif
#if __INT_FAST32_WIDTH__ == __INT_WIDTH__
#define __LENGTH_FAST32 ""
#else
#define __LENGTH_FAST32 "l"
#endif
#if __INT_FAST64_WIDTH__ == __LONG_WIDTH__
#define __LENGTH_FAST64 "l"
#else
#define __LENGTH_FAST64 "ll"
#endif

#define PRId8 __LENGTH_LEAST8 "d"
#define PRId16 __LENGTH_LEAST16 "d"
#define PRId32 __LENGTH_LEAST32 "d"
#define PRId64 __LENGTH_LEAST64 "d"
#define PRIdLEAST8 __LENGTH_LEAST8 "d"
#define PRIdLEAST16 __LENGTH_LEAST16 "d"
#define PRIdLEAST32 __LENGTH_LEAST32 "d"
#define PRIdLEAST64 __LENGTH_LEAST64 "d"
#define PRIdFAST8 __LENGTH_FAST8 "d"
#define PRIdFAST16 __LENGTH_FAST16 "d"
#define PRIdFAST32 __LENGTH_FAST32 "d"
#define PRIdFAST64 __LENGTH_FAST64 "d"
#define PRIdMAX "jd"
#define PRIdPTR "td"

#define PRIi8 __LENGTH_LEAST8 "i"
#define PRIi16 __LENGTH_LEAST16 "i"
#define PRIi32 __LENGTH_LEAST32 "i"
#define PRIi64 __LENGTH_LEAST64 "i"
#define PRIiLEAST8 __LENGTH_LEAST8 "i"
#define PRIiLEAST16 __LENGTH_LEAST16 "i"
#define PRIiLEAST32 __LENGTH_LEAST32 "i"
#define PRIiLEAST64 __LENGTH_LEAST64 "i"
#define PRIiFAST8 __LENGTH_FAST8 "i"
#define PRIiFAST16 __LENGTH_FAST16 "i"
#define PRIiFAST32 __LENGTH_FAST32 "i"
#define PRIiFAST64 __LENGTH_FAST64 "i"
#define PRIiMAX "ji"
#define PRIiPTR "ti"

#define PRIo8 __LENGTH_LEAST8 "o"
#define PRIo16 __LENGTH_LEAST16 "o"
#define PRIo32 __LENGTH_LEAST32 "o"
#define PRIo64 __LENGTH_LEAST64 "o"
#define PRIoLEAST8 __LENGTH_LEAST8 "o"
#define PRIoLEAST16 __LENGTH_LEAST16 "o"
#define PRIoLEAST32 __LENGTH_LEAST32 "o"
#define PRIoLEAST64 __LENGTH_LEAST64 "o"
#define PRIoFAST8 __LENGTH_FAST8 "o"
#define PRIoFAST16 __LENGTH_FAST16 "o"
#define PRIoFAST32 __LENGTH_FAST32 "o"
#define PRIoFAST64 __LENGTH_FAST64 "o"
#define PRIoMAX "jo"
#define PRIoPTR "zo"

#define PRIu8 __LENGTH_LEAST8 "u"
#define PRIu16 __LENGTH_LEAST16 "u"
#define PRIu32 __LENGTH_LEAST32 "u"
#define PRIu64 __LENGTH_LEAST64 "u"
#define PRIuLEAST8 __LENGTH_LEAST8 "u"
#define PRIuLEAST16 __LENGTH_LEAST16 "u"
#define PRIuLEAST32 __LENGTH_LEAST32 "u"
#define PRIuLEAST64 __LENGTH_LEAST64 "u"
#define PRIuFAST8 __LENGTH_FAST8 "u"
#define PRIuFAST16 __LENGTH_FAST16 "u"
#define PRIuFAST32 __LENGTH_FAST32 "u"
#define PRIuFAST64 __LENGTH_FAST64 "u"
#define PRIuMAX "ju"
#define PRIuPTR "zu"

#define PRIx8 __LENGTH_LEAST8 "x"
#define PRIx16 __LENGTH_LEAST16 "x"
#define PRIx32 __LENGTH_LEAST32 "x"
#define PRIx64 __LENGTH_LEAST64 "x"
#define PRIxLEAST8 __LENGTH_LEAST8 "x"
#define PRIxLEAST16 __LENGTH_LEAST16 "x"
#define PRIxLEAST32 __LENGTH_LEAST32 "x"
#define PRIxLEAST64 __LENGTH_LEAST64 "x"
#define PRIxFAST8 __LENGTH_FAST8 "x"
#define PRIxFAST16 __LENGTH_FAST16 "x"
#define PRIxFAST32 __LENGTH_FAST32 "x"
#define PRIxFAST64 __LENGTH_FAST64 "x"
#define PRIxMAX "jx"
#define PRIxPTR "zx"

#define PRIX8 __LENGTH_LEAST8 "X"
#define PRIX16 __LENGTH_LEAST16 "X"
#define PRIX32 __LENGTH_LEAST32 "X"
#define PRIX64 __LENGTH_LEAST64 "X"
#define PRIXLEAST8 __LENGTH_LEAST8 "X"
#define PRIXLEAST16 __LENGTH_LEAST16 "X"
#define PRIXLEAST32 __LENGTH_LEAST32 "X"
#define PRIXLEAST64 __LENGTH_LEAST64 "X"
#define PRIXFAST8 __LENGTH_FAST8 "X"
#define PRIXFAST16 __LENGTH_FAST16 "X"
#define PRIXFAST32 __LENGTH_FAST32 "X"
#define PRIXFAST64 __LENGTH_FAST64 "X"
#define PRIXMAX "jX"
#define PRIXPTR "zX"

#define SCNd8 __LENGTH_LEAST8 "d"
#define SCNd16 __LENGTH_LEAST16 "d"
#define SCNd32 __LENGTH_LEAST32 "d"
#define SCNd64 __LENGTH_LEAST64 "d"
#define SCNdLEAST8 __LENGTH_LEAST8 "d"
#define SCNdLEAST16 __LENGTH_LEAST16 "d"
#define SCNdLEAST32 __LENGTH_LEAST32 "d"
#define SCNdLEAST64 __LENGTH_LEAST64 "d"
#define SCNdFAST8 __LENGTH_FAST8 "d"
#define SCNdFAST16 __LENGTH_FAST16 "d"
#define SCNdFAST32 __LENGTH_FAST32 "d"
#define SCNdFAST64 __LENGTH_FAST64 "d"
#define SCNdMAX "jd"
#define SCNdPTR "td"

#define SCNi8 __LENGTH_LEAST8 "i"
#define SCNi16 __LENGTH_LEAST16 "i"
#define SCNi32 __LENGTH_LEAST32 "i"
#define SCNi64 __LENGTH_LEAST64 "i"
#define SCNiLEAST8 __LENGTH_LEAST8 "i"
#define SCNiLEAST16 __LENGTH_LEAST16 "i"
#define SCNiLEAST32 __LENGTH_LEAST32 "i"
#define SCNiLEAST64 __LENGTH_LEAST64 "i"
#define SCNiFAST8 __LENGTH_FAST8 "i"
#define SCNiFAST16 __LENGTH_FAST16 "i"
#define SCNiFAST32 __LENGTH_FAST32 "i"
#define SCNiFAST64 __LENGTH_FAST64 "i"
#define SCNiMAX "ji"
#define SCNiPTR "ti"

#define SCNo8 __LENGTH_LEAST8 "o"
#define SCNo16 __LENGTH_LEAST16 "o"
#define SCNo32 __LENGTH_LEAST32 "o"
#define SCNo64 __LENGTH_LEAST64 "o"
#define SCNoLEAST8 __LENGTH_LEAST8 "o"
#define SCNoLEAST16 __LENGTH_LEAST16 "o"
#define SCNoLEAST32 __LENGTH_LEAST32 "o"
#define SCNoLEAST64 __LENGTH_LEAST64 "o"
#define SCNoFAST8 __LENGTH_FAST8 "o"
#define SCNoFAST16 __LENGTH_FAST16 "o"
#define SCNoFAST32 __LENGTH_FAST32 "o"
#define SCNoFAST64 __LENGTH_FAST64 "o"
#define SCNoMAX "jo"
#define SCNoPTR "zo"

#define SCNu8 __LENGTH_LEAST8 "u"
#define SCNu16 __LENGTH_LEAST16 "u"
#define SCNu32 __LENGTH_LEAST32 "u"
#define SCNu64 __LENGTH_LEAST64 "u"
#define SCNuLEAST8 __LENGTH_LEAST8 "u"
#define SCNuLEAST16 __LENGTH_LEAST16 "u"
#define SCNuLEAST32 __LENGTH_LEAST32 "u"
#define SCNuLEAST64 __LENGTH_LEAST64 "u"
#define SCNuFAST8 __LENGTH_FAST8 "u"
#define SCNuFAST16 __LENGTH_FAST16 "u"
#define SCNuFAST32 __LENGTH_FAST32 "u"
#define SCNuFAST64 __LENGTH_FAST64 "u"
#define SCNuMAX "ju"
#define SCNuPTR "zu"

#define SCNx8 __LENGTH_LEAST8 "x"
#define SCNx16 __LENGTH_LEAST16 "x"
#define SCNx32 __LENGTH_LEAST32 "x"
#define SCNx64 __LENGTH_LEAST64 "x"
#define SCNxLEAST8 __LENGTH_LEAST8 "x"
#define SCNxLEAST16 __LENGTH_LEAST16 "x"
#define SCNxLEAST32 __LENGTH_LEAST32 "x"
#define SCNxLEAST64 __LENGTH_LEAST64 "x"
#define SCNxFAST8 __LENGTH_FAST8 "x"
#define SCNxFAST16 __LENGTH_FAST16 "x"
#define SCNxFAST32 __LENGTH_FAST32 "x"
#define SCNxFAST64 __LENGTH_FAST64 "x"
#define SCNxMAX "jx"
#define SCNxPTR "zx"

#endif
