export type slice = struct { data: nullable *opaque, length: size, capacity: size };
export type colour = enum u8 { RED = 1, GREEN, BLUE = RED + 7 };
type secret = int;

export fn malloc(n: size) nullable *opaque;
@symbol("memmove") fn move(to: nullable *opaque, from: nullable *opaque, n: size) *opaque;

export fn ensure(s: *slice, member: size) bool = {
	const data = malloc(2 * s.length * member);
	if (data == null) return false;
	move(data, s.data, s.capacity * member);
	// What still points to the old memory finds nothing there.
	if (s.data != null) (s.data: *[*]u8)[..s.capacity * member] = [0...];
	*s = slice { data = data, length = s.length, capacity = 2 * s.length };
	return true;
};

export fn unensure(s: *slice, member: size) void = s.capacity = s.length;

export fn strcmp(a: str, b: str) bool = for (let i = 0z; i < len(a); i += 1) {
	if ((*(&a: *[]u8))[i] != (*(&b: *[]u8))[i]) break false;
} else true;
