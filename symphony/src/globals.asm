; Where the library keeps its state. Each is one word between 0x10 and 0xFF, and zero at reset.
; The addresses are fixed, so two copies of a module share their state.

pub const CONSOLE_COLUMN = 0x10
pub const CONSOLE_ROW = 0x14
pub const GRAPHICS_BUFFER = 0x18
pub const GRAPHICS_WIDTH = 0x1C
pub const GRAPHICS_HEIGHT = 0x20
pub const HEAP_FIRST_FREE = 0x24
pub const RANDOM_STATE = 0x28
