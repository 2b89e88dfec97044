/* Calls each kind of routine from C. The arguments are opaque, so that nothing is worked out in advance. */
#include <stdio.h>
#include <symphony.h>

static volatile int zero;

int main(void)
{
    printf("%u %d\n", math_gcd(zero + 84, 36), math_clamp(zero - 9, -4, 4));

    struct wide_signed product = multiply_signed(zero - 100000, 100000);
    printf("%08x %08x\n", product.high, product.low);

    for (int divisor = zero; divisor < 8; divisor += 7) {
        struct division_signed result = divide_signed(-100, divisor);
        printf("%d %d %u\n", result.quotient, result.remainder, result.error);
    }
    struct division_wide wide = divide_wide(5, 7, zero + 2);
    printf("%x %x %u %u\n", wide.high, wide.low, wide.remainder, wide.error);

    char text[8];
    format_signed(text, zero - 42);
    struct checked_number appended = string_append(text, sizeof text, " apples");
    struct parsed_signed parsed = parse_signed(text);
    printf("%u %u %d [%s] %u\n", appended.value, appended.error, parsed.value, parsed.end, parsed.error);
    printf("%u\n", parse_unsigned("4294967296").error);

    int16_t numbers[] = {3, -200, 1000, 0};
    array_sort_signed_16(numbers, 4);
    printf("%d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3]);

    static uint32_t space[16];
    heap_open(space, sizeof space);
    struct checked_address first = heap_allocate(40), second = heap_allocate(40);
    printf("%d %u %d %u\n", (int)((uint32_t *)first.address - space), first.error, !second.address, second.error);

    static uint8_t pixels[12];
    unsigned refused = graphics_open(pixels, 0).error, accepted = graphics_open(pixels, 1).error;
    graphics_sprite(2, 1, 2, 1, (const uint8_t[]){COLOUR_RED, COLOUR_BLUE}, COLOUR_BLUE);
    printf("%u %u %u %u %u\n", refused, accepted, pixels[6], pixels[7], graphics_pixel(4, 0).error);

    struct key_event press = keyboard_event();
    printf("%c %u %u %u\n", press.key, press.is_press, press.error, keyboard_poll().error);

    console_print("ab\ncde");
    struct console_position position = console_cursor();
    printf("%u %u\n", position.column, position.row);
}
