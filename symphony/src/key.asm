; The codes of keys that print nothing, with the keyboard in its "Localized" mode.
; Printable keys are ASCII.

pub const UP = 1
pub const RIGHT = 2
pub const DOWN = 3
pub const LEFT = 4
pub const TAB = 9
pub const ENTER = 10
pub const DELETE = 12
pub const BACKSPACE = 13
pub const ESCAPE = 14
