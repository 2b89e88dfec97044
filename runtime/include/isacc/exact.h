/* Integer types of exact widths, which exist for the runtime even where <stdint.h> has none. */
#ifndef _ISACC_EXACT_H
#define _ISACC_EXACT_H

typedef __ISACC_WORD_TYPE__ Word;

#ifdef __INT32_TYPE__
typedef __INT32_TYPE__ Signed32;
typedef __UINT32_TYPE__ Unsigned32;
#else
typedef _BitInt(32) Signed32;
typedef unsigned _BitInt(32) Unsigned32;
#endif

#ifdef __INT64_TYPE__
typedef __INT64_TYPE__ Signed64;
typedef __UINT64_TYPE__ Unsigned64;
#else
typedef _BitInt(64) Signed64;
typedef unsigned _BitInt(64) Unsigned64;
#endif

/* The width of the helpers that are named for so many bits. */
#if __ISACC_WORD_BITS__ & __ISACC_WORD_BITS__ - 1
#define HELPER_BITS(bits) (((bits) + __ISACC_WORD_BITS__ - 1) / __ISACC_WORD_BITS__ * __ISACC_WORD_BITS__)
#else
#define HELPER_BITS(bits) (bits)
#endif
#define WIDEST_BITS (128 - 128 % __ISACC_WORD_BITS__)

#endif
