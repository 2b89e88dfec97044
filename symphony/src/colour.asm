; Some colours for `graphics`. The bits are RRRGGGBB.

pub const BLACK = 0b000_000_00
pub const BLUE = 0b000_000_11
pub const GREEN = 0b000_111_00
pub const CYAN = 0b000_111_11
pub const RED = 0b111_000_00
pub const MAGENTA = 0b111_000_11
pub const YELLOW = 0b111_111_00
pub const WHITE = 0b111_111_11
