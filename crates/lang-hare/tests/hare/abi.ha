// The numbers were read from the output of the reference compiler for the same declarations.
use rt;

type point = struct { x: i32, y: i64 };
type failure = !void;
type odd = struct @packed { a: u8, b: u64 };

fn tag(value: *opaque) u32 = *(value: *u32);

export fn main() void = {
	static assert(size(str) == 24 && size(point) == 16 && size((u8, u64)) == 16 && size(odd) == 9);
	static assert(size((int | void)) == 8 && size((u8 | u64)) == 16 && size(([9]u8 | u64)) == 16);
	static assert(align((u8 | void)) == 4 && align(odd) == 8 && size(valist) == 24);
	const both = (7u8: (u8 | u64), 7u64: (u8 | u64));
	assert((&both.0: *[8]u8)[4] == 7 && (&both.1: *[2]u64)[1] == 7);
	assert(tag(&(1: (int | bool))) == 218917303);
	assert(tag(&("": (str | bool))) == 168584446);
	assert(tag(&(point { ... }: (point | bool))) == 4069562445);
	assert(tag(&(failure: (failure | bool))) == 302592365);
	assert(tag(&(nomem: (nomem | bool))) == 252472541);
	assert(tag(&([]: []u8: ([]u8 | bool))) == 2277367401);
	assert(tag(&(null: (nullable *point | bool))) == 861958033);
	assert(tag(&([1.0, 2.0]: ([2]f32 | bool))) == 3185137658);
	assert(tag(&((1, ""): ((u8, str) | bool))) == 3796651446);
	assert(tag(&(struct { a: u8 = 1, b: int = 2 }: (struct { a: u8, b: int } | bool))) == 1163877466);
	assert(tag(&(rt::colour::RED: (rt::colour | bool))) == 3163968508);
	assert(tag(&(null: (nullable *fn(a: int, b: str...) (void | done) | bool))) == 1590291320);
	assert(tag(&(1: !int: (!int | bool))) == 2196337158);
};
