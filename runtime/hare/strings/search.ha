// A string that one of these returns is borrowed from an argument.
use bytes;
use encoding::utf8;

// Returns less than zero if a comes before b, zero if they are equal, and otherwise more.
export fn compare(a: str, b: str) int = {
	const a = toutf8(a), b = toutf8(b);
	let same = 0z;
	for (same < len(a) && same < len(b) && a[same] == b[same]) same += 1;
	return if (same < len(a) && same < len(b)) a[same]: int - b[same]: int else len(a): int - len(b): int;
};

fn encoded(needle: (str | rune)) []u8 = match (needle) {
case let text: str => yield toutf8(text);
case let r: rune => yield utf8::encoderune(r);
};

fn in_runes(haystack: str, offset_: (size | void)) (size | void) =
	if (offset_ is size) count_runes(toutf8(haystack)[..offset_ as size]);

// These find the first or the last needle, and count bytes.
export fn byteindex(haystack: str, needle: (str | rune)) (size | void) =
	bytes::index(toutf8(haystack), encoded(needle));
export fn rbyteindex(haystack: str, needle: (str | rune)) (size | void) =
	bytes::rindex(toutf8(haystack), encoded(needle));

// These count runes.
export fn index(haystack: str, needle: (str | rune)) (size | void) = in_runes(haystack, byteindex(haystack, needle));
export fn rindex(haystack: str, needle: (str | rune)) (size | void) = in_runes(haystack, rbyteindex(haystack, needle));

// Returns true if any of the needles is there.
export fn contains(haystack: str, needles: (str | rune)...) bool = for (let needle .. needles) {
	if (byteindex(haystack, needle) is size) break true;
} else false;

export fn hasprefix(in: str, prefix: (str | rune)) bool = bytes::hasprefix(toutf8(in), encoded(prefix));
export fn hassuffix(in: str, suff: (str | rune)) bool = bytes::hassuffix(toutf8(in), encoded(suff));

export fn trimprefix(input: str, trim: str) str =
	if (hasprefix(input, trim)) fromutf8_unsafe(toutf8(input)[len(trim)..]) else input;
export fn trimsuffix(input: str, trim: str) str =
	if (hassuffix(input, trim)) fromutf8_unsafe(toutf8(input)[..len(input) - len(trim)]) else input;

fn strip(source: iterator, unwanted: []rune) str = {
	static const spaces: [_]rune = [' ', '\t', '\n', '\r'];
	for :runes (let r => next(&source)) {
		for (let other .. if (len(unwanted) > 0) unwanted else spaces[..]) {
			if (r == other) continue :runes;
		};
		prev(&source);
		break;
	};
	return iterstr(&source);
};

// These take the given runes off one end or both; without any, white space.
export fn ltrim(input: str, trim: rune...) str = strip(iter(input), trim);
export fn rtrim(input: str, trim: rune...) str = strip(riter(input), trim);
export fn trim(input: str, exclude: rune...) str = rtrim(ltrim(input, exclude...), exclude...);

fn as_texts(pair: ([]u8, []u8)) (str, str) = (fromutf8_unsafe(pair.0), fromutf8_unsafe(pair.1));

// These return what is before and after the first or last delim; without one, everything and nothing.
export fn cut(in: str, delim: str) (str, str) = as_texts(bytes::cut(toutf8(in), toutf8(delim)));
export fn rcut(in: str, delim: str) (str, str) = as_texts(bytes::rcut(toutf8(in), toutf8(delim)));

export type tokenizer = bytes::tokenizer;

fn delimiters(delim: str) []u8 = {
	assert(count_runes(toutf8(delim)) == len(delim), "delimiters must be ASCII");
	return toutf8(delim);
};

// These split at each character that is in delim, from the start or from the end.
export fn tokenize(s: str, delim: str) tokenizer = bytes::tokenize(toutf8(s), delimiters(delim)...);
export fn rtokenize(s: str, delim: str) tokenizer = bytes::rtokenize(toutf8(s), delimiters(delim)...);

fn as_text(token: ([]u8 | done)) (str | done) = if (token is done) done else fromutf8_unsafe(token as []u8);

export fn next_token(s: *tokenizer) (str | done) = as_text(bytes::next_token(s: *bytes::tokenizer));
export fn peek_token(s: *tokenizer) (str | done) = as_text(bytes::peek_token(s: *bytes::tokenizer));
export fn remaining_tokens(s: *tokenizer) str = fromutf8_unsafe(bytes::remaining_tokens(s: *bytes::tokenizer));

// These are like those of [[bytes]]. The caller frees the list, but not its strings.
export fn splitn(in: str, delim: str, n: size) ([]str | nomem) =
	bytes::splitn(toutf8(in), delimiters(delim), n)?: []str;
export fn rsplitn(in: str, delim: str, n: size) ([]str | nomem) =
	bytes::rsplitn(toutf8(in), delimiters(delim), n)?: []str;
export fn split(in: str, delim: str) ([]str | nomem) = splitn(in, delim, ~0z);
