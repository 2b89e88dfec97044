// The caller frees what these return.
use bytes;
use encoding::utf8;

export fn dup(s: const str) (str | nomem) = join("", s);

export fn concat(strs: str...) (str | nomem) = join("", strs...);

export fn join(delim: str, strs: str...) (str | nomem) = {
	let length = 0z;
	for (let s .. strs) length += len(s) + len(delim);
	let joined: []u8 = alloc([], if (len(strs) > 0) length - len(delim) else 0z)?;
	for (let i = 0z; i < len(strs); i += 1) {
		if (i > 0) static append(joined, toutf8(delim)...)!;
		static append(joined, toutf8(strs[i])...)!;
	};
	return fromutf8_unsafe(joined);
};

// Copies a list and its strings, for [[freeall]] to free.
export fn dupall(strs: []str) ([]str | nomem) = {
	let copies: []str = alloc([], len(strs))?;
	for (let s .. strs) match (dup(s)) {
	case let copy: str => static append(copies, copy)!;
	case nomem =>
		freeall(copies);
		return nomem;
	};
	return copies;
};

export fn freeall(s: []str) void = {
	for (let item .. s) free(item);
	free(s);
};

fn pad(s: str, p: rune, maxlen: size, at_start: bool) (str | nomem) = {
	if (len(s) >= maxlen) return dup(s);
	let padded: []u8 = alloc([0...], maxlen)?;
	const room = maxlen - len(s), filler = utf8::encoderune(p), start = if (at_start) 0z else len(s);
	for (let i = 0z; i < room; i += 1) padded[start + i] = filler[i % len(filler)];
	padded[if (at_start) room else 0z..][..len(s)] = toutf8(s);
	return fromutf8_unsafe(padded);
};

// These add a rune at the start or at the end until there are maxlen bytes.
export fn lpad(s: str, p: rune, maxlen: size) (str | nomem) = pad(s, p, maxlen, true);
export fn rpad(s: str, p: rune, maxlen: size) (str | nomem) = pad(s, p, maxlen, false);

export fn replace(s: str, needle: str, target: str) (str | nomem) = multireplace(s, (needle, target));

// Makes several replacements in one pass. Where more than one fits, the first is made.
export fn multireplace(s: str, repls: (str, str)...) (str | nomem) = {
	let rest = toutf8(s), made: []u8 = [];
	for (len(rest) > 0) {
		const (taken, piece) = for (let (from, to) .. repls) {
			if (from != "" && bytes::hasprefix(rest, toutf8(from))) break (len(from), toutf8(to));
		} else (1z, rest[..1]);
		if (append(made, piece...) is nomem) {
			free(made);
			return nomem;
		};
		rest = rest[taken..];
	};
	return fromutf8_unsafe(made);
};
