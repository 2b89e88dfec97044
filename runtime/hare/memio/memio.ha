// Streams on bytes in memory.
use encoding::utf8;
use errors;
use io;
use strings;

export type stream = struct {
	stream: io::stream,
	buf: []u8,
	pos: size,
	grows: bool,
};

const methods = io::vtable { reader = &read, writer = &write, seeker = &seek, closer = &close, ... };

// Reads and writes a buffer that stays the caller's. Writing past its end gives errors::overflow.
export fn fixed(in: []u8) stream = stream { stream = &methods, buf = in, pos = 0, grows = false };

// Takes over an allocated buffer, which grows as it is written and which io::close frees.
export fn dynamic_from(in: []u8) stream = stream { stream = &methods, buf = in, pos = 0, grows = true };

export fn dynamic() stream = dynamic_from([]);

// Returns what is before the cursor, borrowed from the stream.
export fn buffer(in: *stream) []u8 = in.buf[..in.pos];

export fn string(in: *stream) (str | utf8::invalid) = strings::fromutf8(buffer(in));

// Starts again, keeping the memory.
export fn reset(in: *stream) void = {
	in.pos = 0;
	if (in.grows) in.buf = in.buf[..0];
};

export fn appendrune(out: io::handle, r: rune) (size | io::error) = io::writeall(out, utf8::encoderune(r));

export fn concat(out: io::handle, strs: str...) (size | io::error) = join(out, "", strs...);

export fn join(out: io::handle, delim: str, strs: str...) (size | io::error) = {
	let total = 0z, before = "";
	for (let s .. strs) {
		total += io::writeall(out, strings::toutf8(before))? + io::writeall(out, strings::toutf8(s))?;
		before = delim;
	};
	return total;
};

// Moves the cursor over at most limit bytes, and returns them.
fn pass(s: *stream, limit: size) []u8 = {
	const rest = s.buf[s.pos..], passed = if (limit < len(rest)) rest[..limit] else rest;
	s.pos += len(passed);
	return passed;
};

fn read(s: *io::stream, buf: []u8) (size | io::EOF | io::error) = {
	const passed = pass(s: *stream, len(buf));
	if (len(passed) == 0 && len(buf) > 0) return io::EOF;
	buf[..len(passed)] = passed;
	return len(passed);
};

fn write(s: *io::stream, buf: const []u8) (size | io::error) = {
	const s = s: *stream, end = s.pos + len(buf);
	if (s.grows && end > len(s.buf)) append(s.buf, [0...], end - len(s.buf))?;
	const passed = pass(s, len(buf));
	if (len(passed) == 0 && len(buf) > 0) return errors::overflow;
	passed[..] = buf[..len(passed)];
	return len(passed);
};

fn seek(s: *io::stream, off: io::off, w: io::whence) (io::off | io::error) = {
	const s = s: *stream, target = off + [0z, s.pos, len(s.buf)][w]: io::off;
	if (target < 0 || target > len(s.buf): io::off) return errors::invalid;
	s.pos = target: size;
	return target;
};

fn close(s: *io::stream) (void | io::error) = {
	const s = s: *stream;
	if (s.grows) free(s.buf);
	s.buf = [];
	s.pos = 0;
};
