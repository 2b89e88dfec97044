// Strings, which are always UTF-8.
use encoding::utf8;

// Returns the bytes of a string, borrowed from it.
export fn toutf8(in: str) []u8 = *(&in: *[]u8);

// Returns bytes as a string, borrowed from them, without a look at whether they are UTF-8.
export fn fromutf8_unsafe(in: []u8) str = *(&in: *str);

export fn fromutf8(in: []u8) (str | utf8::invalid) = {
	utf8::validate(in)?;
	return fromutf8_unsafe(in);
};

export type iterator = struct { dec: utf8::decoder, reverse: bool };

// Visits the runes of a string. A copy of an iterator goes on by itself.
export fn iter(src: str) iterator = iterator { dec = utf8::decode(toutf8(src)), reverse = false };

// Visits them from the end.
export fn riter(src: str) iterator =
	iterator { dec = utf8::decoder { offs = len(src), src = toutf8(src) }, reverse = true };

fn step(iter: *iterator, back: bool) (rune | done) =
	(if (back) utf8::prev(&iter.dec) else utf8::next(&iter.dec)) as (rune | done);

export fn next(iter: *iterator) (rune | done) = step(iter, iter.reverse);
export fn prev(iter: *iterator) (rune | done) = step(iter, !iter.reverse);

// Returns what has not been visited yet.
export fn iterstr(iter: *iterator) str =
	fromutf8_unsafe(if (iter.reverse) iter.dec.src[..iter.dec.offs] else utf8::remaining(&iter.dec));

// Returns what lies between two iterators over one string.
export fn slice(begin: *iterator, end: *iterator) str = fromutf8_unsafe(utf8::slice(&begin.dec, &end.dec));

// Returns an iterator's offset in bytes.
export fn position(iter: *iterator) size = iter.dec.offs;

// Stands for the end of the string.
export type end = void;

fn skip(iter: *iterator, count: size) void = for (count > 0; count -= 1) {
	assert(next(iter) is rune, "the index is past the end of the string");
};

// Returns the runes from start up to end, borrowed from s.
export fn sub(s: str, start: size, end: (size | end) = end) str = {
	let first = iter(s);
	skip(&first, start);
	if (!(end is size)) return iterstr(&first);
	assert(start <= end as size, "the substring ends before it starts");
	let last = first;
	skip(&last, end as size - start);
	return slice(&first, &last);
};

// Like [[sub]], counting bytes. It is an error to cut a rune.
export fn bytesub(s: str, start: size, end: (size | end) = end) (str | utf8::invalid) = {
	const bytes = toutf8(s), stop = if (end is size) end as size else len(s);
	for (let cut .. [start, stop]) {
		if (cut < len(s)) utf8::utf8sz(bytes[cut])?;
	};
	return fromutf8_unsafe(bytes[start..stop]);
};

fn count_runes(bytes: []u8) size = {
	let count = 0z;
	for (let byte .. bytes) if (byte & 0xC0 != 0x80) count += 1;
	return count;
};

// The caller frees the result.
export fn torunes(s: str) ([]rune | nomem) = {
	let runes: []rune = alloc([], count_runes(toutf8(s)))?, source = iter(s);
	for (let r => next(&source)) static append(runes, r)!;
	return runes;
};

// The caller frees the result.
export fn fromrunes(runes: []rune) (str | nomem) = {
	let length = 0z;
	for (let r .. runes) length += utf8::runesz(r);
	let bytes: []u8 = alloc([], length)?;
	for (let r .. runes) static append(bytes, utf8::encoderune(r)...)!;
	return fromutf8_unsafe(bytes);
};
