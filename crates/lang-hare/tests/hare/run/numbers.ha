use rt::{colour};

def HUGE = 1 << 40;
def MASK = ~0xF;
type celsius = i16;

fn same(value: u64) u64 = value;

export fn main() void = {
	// A flexible expression is worked out in the type that it ends up with.
	let wide: u64 = 1 << 40, narrow: u8 = 200 + 100;
	assert(wide == HUGE && narrow == 44 && same(0x123) & MASK == 0x120);
	assert(7 / 2 * 2 == 6 && -7 / 2 == -3 && -7 % 2 == -1 && 1 + 2 << 3 == 24 && 6 & 3 == 2);
	assert(1_000e3 == 1000000 && 0b101 + 0o17 + 0xfF == 275 && 0x1.8p1 == 3.0 && 25e-1 == 2.5);

	let small = 127i8, byte = 0x81u8, count = 33u32;
	small += 1;
	assert(small == -128 && small >> 7 == -1 && small: u16 == 0xFF80 && byte: i8: i64 == -127);
	assert(byte << 1 == 2 && byte << count: u8 - 25 == 0 && 1u32 << count == 2 && 1u64 << count == 1 << 33);
	assert(byte + 0x100u16 == 0x181 && -byte == 0x7F && ~byte == 0x7E);

	let half = 0.5f32, third = 1.0 / 3.0;
	assert(half + third > 0.8 && (third: f32): f64 != third && (-2.75 * half: f64): int == -1 && count: f32 == 33.0);
	const nothing = 0.0 / (third - third);
	assert(nothing != nothing && !(nothing < 1.0));

	let letter = 'é', warm: celsius = 21;
	assert(letter: u32 == 0xE9 && letter > 'z' && byte - 'A' == 0x40 && warm * 2 == 42);
	assert(colour::GREEN == 2 && colour::BLUE: int == 8 && colour::RED | colour::GREEN == 3);

	let yes = true;
	yes ^^= true;
	yes ||= count == 33;
	yes &&= !(yes ^^ true);
	assert(yes && "a" "b" == `ab` && "\u00e9" == "\xc3\xa9" && len("é") == 2 && "ab" != "ac" && "" == "");
};
