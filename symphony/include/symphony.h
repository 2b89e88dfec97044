/*
 * Symphony's standard library, for C. `module_name` here is the routine `name` in symphony/src/module.asm, which
 * states its contract. isacc links the library into any program that calls it.
 *
 * A routine with several results gives a struct, which travels in registers. Its `error` is 0 or a SYMPHONY_ code.
 */
#ifndef _SYMPHONY_H
#define _SYMPHONY_H

#include <stddef.h>
#include <stdint.h>

enum { SYMPHONY_OK = 0, SYMPHONY_INVALID = 1, SYMPHONY_OVERFLOW = 3, SYMPHONY_NOT_FOUND = 5, SYMPHONY_NO_ROOM = 7 };

enum {
    KEY_UP = 1, KEY_RIGHT = 2, KEY_DOWN = 3, KEY_LEFT = 4,
    KEY_TAB = 9, KEY_ENTER = 10, KEY_DELETE = 12, KEY_BACKSPACE = 13, KEY_ESCAPE = 14
};

enum {
    COLOUR_BLACK = 0x00, COLOUR_BLUE = 0x03, COLOUR_GREEN = 0x1C, COLOUR_CYAN = 0x1F,
    COLOUR_RED = 0xE0, COLOUR_MAGENTA = 0xE3, COLOUR_YELLOW = 0xFC, COLOUR_WHITE = 0xFF
};

#define _RESULTS struct __attribute__((__results__))
#define _ERROR unsigned error __attribute__((__status__))

_RESULTS checked { _ERROR; };
_RESULTS checked_number { unsigned value; _ERROR; };
_RESULTS checked_address { void *address; _ERROR; };
_RESULTS wide_unsigned { unsigned low, high; };
_RESULTS wide_signed { unsigned low; int high; };
_RESULTS division_unsigned { unsigned quotient, remainder; _ERROR; };
_RESULTS division_signed { int quotient, remainder; _ERROR; };
_RESULTS division_wide { unsigned low, high, remainder; _ERROR; };
_RESULTS parsed_unsigned { unsigned value; const char *end; _ERROR; };
_RESULTS parsed_signed { int value; const char *end; _ERROR; };
_RESULTS console_position { unsigned column, row; };
_RESULTS key_event { unsigned key, is_press; _ERROR; };

#undef _RESULTS
#undef _ERROR

void array_fill_8(uint8_t *array, size_t length, unsigned value) __asm__("array.fill_8");
void array_fill_16(uint16_t *array, size_t length, unsigned value) __asm__("array.fill_16");
void array_fill_32(uint32_t *array, size_t length, unsigned value) __asm__("array.fill_32");
struct checked_number array_find_8(const uint8_t *array, size_t length, unsigned value) __asm__("array.find_8");
struct checked_number array_find_16(const uint16_t *array, size_t length, unsigned value) __asm__("array.find_16");
struct checked_number array_find_32(const uint32_t *array, size_t length, unsigned value) __asm__("array.find_32");
struct checked_number array_search_8(const uint8_t *array, size_t length, unsigned value) __asm__("array.search_8");
struct checked_number array_search_16(const uint16_t *array, size_t length, unsigned value) __asm__("array.search_16");
struct checked_number array_search_32(const uint32_t *array, size_t length, unsigned value) __asm__("array.search_32");
void array_reverse_8(uint8_t *array, size_t length) __asm__("array.reverse_8");
void array_reverse_16(uint16_t *array, size_t length) __asm__("array.reverse_16");
void array_reverse_32(uint32_t *array, size_t length) __asm__("array.reverse_32");
void array_sort_8(uint8_t *array, size_t length) __asm__("array.sort_8");
void array_sort_16(uint16_t *array, size_t length) __asm__("array.sort_16");
void array_sort_32(uint32_t *array, size_t length) __asm__("array.sort_32");
void array_sort_signed_8(int8_t *array, size_t length) __asm__("array.sort_signed_8");
void array_sort_signed_16(int16_t *array, size_t length) __asm__("array.sort_signed_16");
void array_sort_signed_32(int32_t *array, size_t length) __asm__("array.sort_signed_32");

unsigned bits_count(unsigned word) __asm__("bits.count");
unsigned bits_leading_zeros(unsigned word) __asm__("bits.leading_zeros");
unsigned bits_trailing_zeros(unsigned word) __asm__("bits.trailing_zeros");
unsigned bits_reverse(unsigned word) __asm__("bits.reverse");
unsigned bits_swap_bytes(unsigned word) __asm__("bits.swap_bytes");
unsigned bits_rotate_left(unsigned word, unsigned distance) __asm__("bits.rotate_left");
unsigned bits_rotate_right(unsigned word, unsigned distance) __asm__("bits.rotate_right");
unsigned bits_extract(unsigned word, unsigned lowest, unsigned width) __asm__("bits.extract");
int bits_sign_extend(unsigned word, unsigned width) __asm__("bits.sign_extend");

void console_open(void) __asm__("console.open");
void console_set_colours(unsigned text, unsigned background) __asm__("console.set_colours");
void console_clear(void) __asm__("console.clear");
void console_scroll(void) __asm__("console.scroll");
struct checked console_move(unsigned column, unsigned row) __asm__("console.move");
struct console_position console_cursor(void) __asm__("console.cursor");
void console_put(int character) __asm__("console.put");
void console_print(const char *text) __asm__("console.print");
void console_print_line(const char *text) __asm__("console.print_line");
void console_print_signed(int number) __asm__("console.print_signed");
void console_print_unsigned(unsigned number) __asm__("console.print_unsigned");
void console_print_hex(unsigned number, unsigned digits) __asm__("console.print_hex");
size_t console_read_line(char *buffer, size_t capacity) __asm__("console.read_line");

struct division_unsigned divide_unsigned(unsigned dividend, unsigned divisor) __asm__("divide.unsigned");
struct division_signed divide_signed(int dividend, int divisor) __asm__("divide.signed");
struct division_wide divide_wide(unsigned low, unsigned high, unsigned divisor) __asm__("divide.wide");

size_t format_unsigned(char *buffer, unsigned number) __asm__("format.unsigned");
size_t format_signed(char *buffer, int number) __asm__("format.signed");
size_t format_hex(char *buffer, unsigned number, unsigned digits) __asm__("format.hex");
size_t format_binary(char *buffer, unsigned number, unsigned digits) __asm__("format.binary");

struct checked graphics_open(uint8_t *buffer, unsigned scale) __asm__("graphics.open");
unsigned graphics_mix(unsigned red, unsigned green, unsigned blue) __asm__("graphics.mix");
struct checked_number graphics_pixel(int x, int y) __asm__("graphics.pixel");
void graphics_plot(int x, int y, unsigned colour) __asm__("graphics.plot");
void graphics_clear(unsigned colour) __asm__("graphics.clear");
void graphics_rectangle(int x, int y, int width, int height, unsigned colour) __asm__("graphics.rectangle");
void graphics_line(int x0, int y0, int x1, int y1, unsigned colour) __asm__("graphics.line");
void graphics_disc(int x, int y, int radius, unsigned colour) __asm__("graphics.disc");
void graphics_sprite(int x, int y, int width, int height, const uint8_t *pixels, unsigned left_out)
    __asm__("graphics.sprite");

void heap_open(void *start, size_t size) __asm__("heap.open");
struct checked_address heap_allocate(size_t size) __asm__("heap.allocate");
void heap_free(void *address) __asm__("heap.free");
size_t heap_largest(void) __asm__("heap.largest");

struct checked_number keyboard_poll(void) __asm__("keyboard.poll");
unsigned keyboard_wait(void) __asm__("keyboard.wait");
struct key_event keyboard_event(void) __asm__("keyboard.event");

unsigned math_absolute(int number) __asm__("math.absolute");
int math_clamp(int number, int lowest, int highest) __asm__("math.clamp");
int math_maximum(int a, int b) __asm__("math.maximum");
int math_minimum(int a, int b) __asm__("math.minimum");
unsigned math_maximum_unsigned(unsigned a, unsigned b) __asm__("math.maximum_unsigned");
unsigned math_minimum_unsigned(unsigned a, unsigned b) __asm__("math.minimum_unsigned");
unsigned math_gcd(unsigned a, unsigned b) __asm__("math.gcd");
unsigned math_power(unsigned base, unsigned exponent) __asm__("math.power");
unsigned math_square_root(unsigned number) __asm__("math.square_root");
struct checked_number math_log2(unsigned number) __asm__("math.log2");

void memory_copy(void *destination, const void *source, size_t size) __asm__("memory.copy");
void memory_fill(void *block, int value, size_t size) __asm__("memory.fill");
int memory_compare(const void *a, const void *b, size_t size) __asm__("memory.compare");
struct checked_address memory_find(const void *block, int value, size_t size) __asm__("memory.find");

unsigned multiply_low(unsigned a, unsigned b) __asm__("multiply.low");
struct wide_unsigned multiply_unsigned(unsigned a, unsigned b) __asm__("multiply.unsigned");
struct wide_signed multiply_signed(int a, int b) __asm__("multiply.signed");

struct parsed_unsigned parse_unsigned(const char *text) __asm__("parse.unsigned");
struct parsed_signed parse_signed(const char *text) __asm__("parse.signed");
struct parsed_unsigned parse_hex(const char *text) __asm__("parse.hex");

void random_seed(unsigned seed) __asm__("random.seed");
unsigned random_next(void) __asm__("random.next");
struct checked_number random_below(unsigned limit) __asm__("random.below");

size_t string_length(const char *text) __asm__("string.length");
struct checked_number string_copy(char *buffer, size_t capacity, const char *text) __asm__("string.copy");
struct checked_number string_append(char *buffer, size_t capacity, const char *text) __asm__("string.append");
int string_compare(const char *a, const char *b) __asm__("string.compare");
struct checked_address string_find_character(const char *text, unsigned char character)
    __asm__("string.find_character");
struct checked_address string_find(const char *text, const char *wanted) __asm__("string.find");
void string_to_upper(char *text) __asm__("string.to_upper");
void string_to_lower(char *text) __asm__("string.to_lower");

struct wide_unsigned time_now(void) __asm__("time.now");
unsigned time_seconds(void) __asm__("time.seconds");
unsigned time_milliseconds(void) __asm__("time.milliseconds");
void time_sleep(unsigned milliseconds) __asm__("time.sleep");

#endif
