// Families of the built-in types, and their limits.

export type signed = (i8 | i16 | i32 | i64 | int);
export type unsigned = (u8 | u16 | u32 | u64 | uint | size);
export type integer = (...signed | ...unsigned);
export type floating = (f32 | f64);
export type numeric = (...integer | ...floating);

// The fields of a string.
export type string = struct { data: nullable *[*]u8, length: size, capacity: size };

// The fields of a slice.
export type slice = struct { data: nullable *opaque, length: size, capacity: size };

export def I8_MIN: i8 = -I8_MAX - 1;
export def I8_MAX: i8 = 0x7F;
export def I16_MIN: i16 = -I16_MAX - 1;
export def I16_MAX: i16 = 0x7FFF;
export def I32_MIN: i32 = -I32_MAX - 1;
export def I32_MAX: i32 = 0x7FFFFFFF;
export def I64_MIN: i64 = -I64_MAX - 1;
export def I64_MAX: i64 = 0x7FFFFFFFFFFFFFFF;
export def INT_MIN: int = -INT_MAX - 1;
export def INT_MAX: int = 0x7FFFFFFF;
export def U8_MIN: u8 = 0;
export def U8_MAX: u8 = ~U8_MIN;
export def U16_MIN: u16 = 0;
export def U16_MAX: u16 = ~U16_MIN;
export def U32_MIN: u32 = 0;
export def U32_MAX: u32 = ~U32_MIN;
export def U64_MIN: u64 = 0;
export def U64_MAX: u64 = ~U64_MIN;
export def UINT_MIN: uint = 0;
export def UINT_MAX: uint = ~UINT_MIN;
export def SIZE_MIN: size = 0;
export def SIZE_MAX: size = ~SIZE_MIN;
export def UINTPTR_MIN: uintptr = 0;
export def UINTPTR_MAX: uintptr = ~UINTPTR_MIN;
export def RUNE_MIN: rune = '\0';
export def RUNE_MAX: rune = '\U0010FFFF';
