/*
 * Natural numbers of any size, for exact conversion between binary and decimal. A limb leaves four bits of an
 * `unsigned` spare, so that no step needs a wider type or a division.
 */
#ifndef _ISACC_BIG_H
#define _ISACC_BIG_H

#define LIMB_BITS (__SIZEOF_INT__ * __CHAR_BIT__ - 4)

/* Room for a number of `bits` bits, and for what aligning it with another adds. */
#define LIMBS_FOR(bits) ((bits) / LIMB_BITS + 4)

/* The lowest limb comes first, and the highest is never zero. The owner provides enough of them. */
typedef struct {
    unsigned *limbs;
    int length;
} Big;

/* number = number * factor + addend, where factor <= 16 and addend < 16. */
void __big_scale(Big *number, unsigned factor, unsigned addend);
int __big_compare(const Big *left, const Big *right);
/* Subtracts `right` and returns 1, unless that would leave less than zero. */
int __big_take(Big *left, const Big *right);
/* Multiplies a fraction by 2^twos * 5^fives. */
void __big_scale_fraction(Big *numerator, Big *denominator, int twos, int fives);

#endif
