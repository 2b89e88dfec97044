; The whole library. Include it as the last line of your program:
;
;     include src/stdlib as std
;
; and call a routine by its module and name:
;
;     or r13, zr, .8            ; the return address: 8 bytes on, just past the jump
;     jmp std.string_length
;
; Each routine's contract is in its module. The jumps below are here because the game's assembler,
; once it has looked ahead into an included file for one label, looks no further than that file's end.

include modules

pub array_fill_8:               jmp modules.array.fill_8
pub array_fill_16:              jmp modules.array.fill_16
pub array_fill_32:              jmp modules.array.fill_32
pub array_find_8:               jmp modules.array.find_8
pub array_find_16:              jmp modules.array.find_16
pub array_find_32:              jmp modules.array.find_32
pub array_search_8:             jmp modules.array.search_8
pub array_search_16:            jmp modules.array.search_16
pub array_search_32:            jmp modules.array.search_32
pub array_reverse_8:            jmp modules.array.reverse_8
pub array_reverse_16:           jmp modules.array.reverse_16
pub array_reverse_32:           jmp modules.array.reverse_32
pub array_sort_signed_8:        jmp modules.array.sort_signed_8
pub array_sort_signed_16:       jmp modules.array.sort_signed_16
pub array_sort_signed_32:       jmp modules.array.sort_signed_32
pub array_sort_8:               jmp modules.array.sort_8
pub array_sort_16:              jmp modules.array.sort_16
pub array_sort_32:              jmp modules.array.sort_32

pub bits_trailing_zeros:        jmp modules.bits.trailing_zeros
pub bits_count:                 jmp modules.bits.count
pub bits_leading_zeros:         jmp modules.bits.leading_zeros
pub bits_reverse:               jmp modules.bits.reverse
pub bits_swap_bytes:            jmp modules.bits.swap_bytes
pub bits_rotate_right:          jmp modules.bits.rotate_right
pub bits_rotate_left:           jmp modules.bits.rotate_left
pub bits_extract:               jmp modules.bits.extract
pub bits_sign_extend:           jmp modules.bits.sign_extend

pub console_open:               jmp modules.console.open
pub console_set_colours:        jmp modules.console.set_colours
pub console_clear:              jmp modules.console.clear
pub console_scroll:             jmp modules.console.scroll
pub console_move:               jmp modules.console.move
pub console_cursor:             jmp modules.console.cursor
pub console_put:                jmp modules.console.put
pub console_print:              jmp modules.console.print
pub console_print_line:         jmp modules.console.print_line
pub console_print_signed:       jmp modules.console.print_signed
pub console_print_unsigned:     jmp modules.console.print_unsigned
pub console_print_hex:          jmp modules.console.print_hex
pub console_read_line:          jmp modules.console.read_line

pub divide_unsigned:            jmp modules.divide.unsigned
pub divide_signed:              jmp modules.divide.signed
pub divide_wide:                jmp modules.divide.wide

pub format_signed:              jmp modules.format.signed
pub format_unsigned:            jmp modules.format.unsigned
pub format_binary:              jmp modules.format.binary
pub format_hex:                 jmp modules.format.hex

pub graphics_open:              jmp modules.graphics.open
pub graphics_mix:               jmp modules.graphics.mix
pub graphics_pixel:             jmp modules.graphics.pixel
pub graphics_plot:              jmp modules.graphics.plot
pub graphics_clear:             jmp modules.graphics.clear
pub graphics_rectangle:         jmp modules.graphics.rectangle
pub graphics_line:              jmp modules.graphics.line
pub graphics_disc:              jmp modules.graphics.disc
pub graphics_sprite:            jmp modules.graphics.sprite

pub heap_open:                  jmp modules.heap.open
pub heap_allocate:              jmp modules.heap.allocate
pub heap_free:                  jmp modules.heap.free
pub heap_largest:               jmp modules.heap.largest

pub keyboard_poll:              jmp modules.keyboard.poll
pub keyboard_wait:              jmp modules.keyboard.wait
pub keyboard_event:             jmp modules.keyboard.event

pub math_absolute:              jmp modules.math.absolute
pub math_clamp:                 jmp modules.math.clamp
pub math_maximum:               jmp modules.math.maximum
pub math_minimum:               jmp modules.math.minimum
pub math_maximum_unsigned:      jmp modules.math.maximum_unsigned
pub math_minimum_unsigned:      jmp modules.math.minimum_unsigned
pub math_gcd:                   jmp modules.math.gcd
pub math_power:                 jmp modules.math.power
pub math_square_root:           jmp modules.math.square_root
pub math_log2:                  jmp modules.math.log2

pub memory_copy:                jmp modules.memory.copy
pub memory_fill:                jmp modules.memory.fill
pub memory_compare:             jmp modules.memory.compare
pub memory_find:                jmp modules.memory.find

pub multiply_low:               jmp modules.multiply.low
pub multiply_signed:            jmp modules.multiply.signed
pub multiply_unsigned:          jmp modules.multiply.unsigned

pub parse_signed:               jmp modules.parse.signed
pub parse_unsigned:             jmp modules.parse.unsigned
pub parse_hex:                  jmp modules.parse.hex

pub random_seed:                jmp modules.random.seed
pub random_next:                jmp modules.random.next
pub random_below:               jmp modules.random.below

pub string_length:              jmp modules.string.length
pub string_append:              jmp modules.string.append
pub string_copy:                jmp modules.string.copy
pub string_compare:             jmp modules.string.compare
pub string_find_character:      jmp modules.string.find_character
pub string_find:                jmp modules.string.find
pub string_to_upper:            jmp modules.string.to_upper
pub string_to_lower:            jmp modules.string.to_lower

pub time_now:                   jmp modules.time.now
pub time_seconds:               jmp modules.time.seconds
pub time_milliseconds:          jmp modules.time.milliseconds
pub time_sleep:                 jmp modules.time.sleep
