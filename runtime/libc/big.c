/* The few operations on big numbers that printf and strtod need. */
#include <isacc/big.h>

#define LIMB_MASK ((1u << LIMB_BITS) - 1)

void __big_scale(Big *number, unsigned factor, unsigned addend)
{
    unsigned *limb = number->limbs, carry = addend;
    for (unsigned *end = limb + number->length; limb != end; limb++) {
        carry += *limb * factor;
        *limb = carry & LIMB_MASK;
        carry >>= LIMB_BITS;
    }
    if (carry) {
        *limb = carry;
        number->length++;
    }
}

int __big_compare(const Big *left, const Big *right)
{
    int difference = left->length - right->length;
    for (int index = left->length; !difference && index--;)
        difference = (int)left->limbs[index] - (int)right->limbs[index];
    return difference;
}

int __big_take(Big *left, const Big *right)
{
    if (__big_compare(left, right) < 0)
        return 0;
    unsigned borrow = 0;
    int length = 0;
    for (int index = 0; index < left->length; index++) {
        unsigned limb = left->limbs[index] - borrow;
        if (index < right->length)
            limb -= right->limbs[index];
        borrow = limb > LIMB_MASK;
        left->limbs[index] = limb & LIMB_MASK;
        if (limb & LIMB_MASK)
            length = index + 1;
    }
    left->length = length;
    return 1;
}

static void shift_left(Big *number, int count)
{
    int whole = 0;
    for (; count >= LIMB_BITS; count -= LIMB_BITS)
        whole++;
    for (; count >= 4; count -= 4)
        __big_scale(number, 16, 0);
    for (; count > 0; count--)
        __big_scale(number, 2, 0);
    if (!whole || !number->length)
        return;
    number->length += whole;
    for (int index = number->length; index--;)
        number->limbs[index] = index < whole ? 0 : number->limbs[index - whole];
}

void __big_scale_fraction(Big *numerator, Big *denominator, int twos, int fives)
{
    for (; fives > 0; fives--)
        __big_scale(numerator, 5, 0);
    for (; fives < 0; fives++)
        __big_scale(denominator, 5, 0);
    shift_left(twos > 0 ? numerator : denominator, twos > 0 ? twos : -twos);
}
