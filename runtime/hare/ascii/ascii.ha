// The classes of ASCII characters. Any other rune is in none of them.
use strings;

fn between(c: rune, first: rune, last: rune) bool = first <= c && c <= last;

export fn valid(c: rune) bool = c <= '\x7F';
export fn isupper(c: rune) bool = between(c, 'A', 'Z');
export fn islower(c: rune) bool = between(c, 'a', 'z');
export fn isdigit(c: rune) bool = between(c, '0', '9');
export fn isgraph(c: rune) bool = between(c, '!', '~');
export fn isprint(c: rune) bool = between(c, ' ', '~');
export fn isalpha(c: rune) bool = isupper(c) || islower(c);
export fn isalnum(c: rune) bool = isalpha(c) || isdigit(c);
export fn isxdigit(c: rune) bool = isdigit(c) || between(tolower(c), 'a', 'f');
export fn isblank(c: rune) bool = c == ' ' || c == '\t';
export fn isspace(c: rune) bool = c == ' ' || between(c, '\t', '\r');
export fn ispunct(c: rune) bool = isgraph(c) && !isalnum(c);
export fn iscntrl(c: rune) bool = valid(c) && !isprint(c);

def CASE_BIT: u32 = 0x20;

export fn toupper(c: rune) rune = if (islower(c)) (c: u32 ^ CASE_BIT): rune else c;
export fn tolower(c: rune) rune = if (isupper(c)) (c: u32 ^ CASE_BIT): rune else c;

// Returns true if a string is all ASCII.
export fn validstr(s: str) bool = {
	for (let byte .. strings::toutf8(s)) {
		if (!valid(byte: rune)) return false;
	};
	return true;
};

fn recase(s: str, buf: []u8, upper: bool) (str | nomem) = {
	if (len(s) > 0) static append(buf, strings::toutf8(s)...)?;
	for (let byte &.. buf[len(buf) - len(s)..]) {
		*byte = (if (upper) toupper(*byte: rune) else tolower(*byte: rune)): u8;
	};
	return strings::fromutf8_unsafe(buf);
};

// These two append to buf, within its capacity.
export fn strlower_buf(s: str, buf: []u8) (str | nomem) = recase(s, buf, false);
export fn strupper_buf(s: str, buf: []u8) (str | nomem) = recase(s, buf, true);

// The caller frees the results of these two.
export fn strlower(s: str) (str | nomem) = recase(s, alloc([], len(s))?, false);
export fn strupper(s: str) (str | nomem) = recase(s, alloc([], len(s))?, true);

// Like strings::compare, but blind to the case of ASCII letters.
export fn strcasecmp(a: str, b: str) int = {
	const a = strings::toutf8(a), b = strings::toutf8(b);
	for (let i = 0z; i < len(a) && i < len(b); i += 1) {
		const difference = tolower(a[i]: rune): int - tolower(b[i]: rune): int;
		if (difference != 0) return difference;
	};
	return len(a): int - len(b): int;
};
