// Slices of bytes. A result that is a slice of bytes is borrowed from an argument.

export fn equal(a: []u8, b: []u8) bool = *(&a: *str) == *(&b: *str);

export fn hasprefix(in: []u8, prefix: []u8) bool = len(prefix) <= len(in) && equal(in[..len(prefix)], prefix);

export fn hassuffix(in: []u8, suffix: []u8) bool =
	len(suffix) <= len(in) && equal(in[len(in) - len(suffix)..], suffix);

fn as_slice(needle: *(u8 | []u8)) []u8 = match (needle) {
case let one: *u8 => yield (one: *[1]u8)[..];
case let many: *[]u8 => yield *many;
};

// Returns the offset of the first needle, if there is one.
export fn index(haystack: []u8, needle: (u8 | []u8)) (size | void) = {
	const wanted = as_slice(&needle);
	for (let i = 0z; i + len(wanted) <= len(haystack); i += 1) {
		if (hasprefix(haystack[i..], wanted)) return i;
	};
};

// Returns the offset of the last needle, if there is one.
export fn rindex(haystack: []u8, needle: (u8 | []u8)) (size | void) = {
	const wanted = as_slice(&needle);
	for (let end = len(haystack) + 1; end > len(wanted); end -= 1) {
		if (hassuffix(haystack[..end - 1], wanted)) return end - 1 - len(wanted);
	};
};

// Returns true if any of the needles is there.
export fn contains(haystack: []u8, needles: (u8 | []u8)...) bool = {
	for (let needle .. needles) {
		if (index(haystack, needle) is size) return true;
	};
	return false;
};

fn around(in: []u8, at: (size | void), length: size) ([]u8, []u8) = match (at) {
case let at: size => yield (in[..at], in[at + length..]);
case void => yield (in, []);
};

// Returns what is before and after the first delim; without one, everything and nothing.
export fn cut(in: []u8, delim: ([]u8 | u8)) ([]u8, []u8) = around(in, index(in, delim), len(as_slice(&delim)));

// Like [[cut]], at the last delim.
export fn rcut(in: []u8, delim: ([]u8 | u8)) ([]u8, []u8) = around(in, rindex(in, delim), len(as_slice(&delim)));

export fn ltrim(in: []u8, trim: u8...) []u8 = {
	for (len(in) > 0 && contains(trim, in[0])) in = in[1..];
	return in;
};

export fn rtrim(in: []u8, trim: u8...) []u8 = {
	for (len(in) > 0 && contains(trim, in[len(in) - 1])) in = in[..len(in) - 1];
	return in;
};

export fn trim(in: []u8, trim: u8...) []u8 = ltrim(rtrim(in, trim...), trim...);

export fn reverse(b: []u8) void = {
	for (let i = 0z; i < len(b) / 2; i += 1) {
		const first = b[i];
		b[i] = b[len(b) - 1 - i];
		b[len(b) - 1 - i] = first;
	};
};

export fn zero(buf: []u8) void = buf[..] = [0...];
