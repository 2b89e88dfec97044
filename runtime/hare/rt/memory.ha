// The heap is C's, so either language may free what the other allocated.

// The fields of any slice or string.
export type slice = struct {
	data: nullable *opaque,
	length: size,
	capacity: size,
};

@symbol("malloc") fn system_malloc(n: size) nullable *opaque;
@symbol("realloc") fn system_realloc(p: nullable *opaque, n: size) nullable *opaque;
@symbol("free") fn system_free(p: nullable *opaque) void;
@symbol("memmove") fn system_move(dest: *opaque, src: *opaque, n: size) *opaque;

// Returns n bytes, or null if there are none to be had or n is zero.
export fn malloc(n: size) nullable *opaque = if (n == 0) null else system_malloc(n);

// Changes the size of an allocation. If that fails it returns null, and the old one stays.
export fn realloc(p: nullable *opaque, n: size) nullable *opaque = {
	if (n > 0) return system_realloc(p, n);
	system_free(p);
	return null;
};

export @symbol("rt.free") fn free_(p: nullable *opaque) void = system_free(p);

// Gives a slice room for the length that it already has. Returns false if there is no memory.
export fn ensure(s: *slice, membsz: size) bool = {
	if (s.length <= s.capacity) return true;
	// Growing by half keeps appends cheap; near the end of memory, what is needed has to do.
	const generous = s.length + s.length / 2;
	const fits = generous > s.length && generous <= ~0z / membsz;
	return fits && reserve(s, generous, membsz) || reserve(s, s.length, membsz);
};

// Gives back the memory of a slice that has become much shorter.
export fn unensure(s: *slice, membsz: size) void = {
	if (s.length <= s.capacity / 2) reserve(s, s.length + s.length / 2, membsz);
};

fn reserve(s: *slice, capacity: size, membsz: size) bool = {
	const data = realloc(s.data, capacity * membsz);
	if (data == null && capacity > 0) return false;
	s.data = data;
	s.capacity = capacity;
	return true;
};

export fn memmove(dest: *opaque, src: *const opaque, n: size) void = {
	system_move(dest, src, n);
};

export fn memcpy(dest: *opaque, src: *const opaque, n: size) void = memmove(dest, src, n);

export fn memset(dest: *opaque, val: u8, n: size) void = (dest: *[*]u8)[..n] = [val...];

// Returns true if two strings are equal.
export fn strcmp(a: str, b: str) bool = {
	if (len(a) != len(b)) return false;
	const left = *(&a: **[*]u8), right = *(&b: **[*]u8);
	for (let i = 0z; i < len(a); i += 1) {
		if (left[i] != right[i]) return false;
	};
	return true;
};
