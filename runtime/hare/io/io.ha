// Reading and writing. The only files are the three standard ones; a stream can be anything.
use errors;

export type file = int;
export type off = i64;
export type EOF = done;

// The input ended after this many bytes.
export type underread = !size;

export type error = !(...errors::error | underread | nomem);

export type mode = enum u8 { NONE, READ, WRITE, RDWR };
export type whence = enum { SET, CUR, END };

export type reader = fn(s: *stream, buf: []u8) (size | EOF | error);
export type writer = fn(s: *stream, buf: const []u8) (size | error);
export type closer = fn(s: *stream) (void | error);
export type seeker = fn(s: *stream, off: off, w: whence) (off | error);
export type copier = fn(to: *stream, from: handle) (size | error);

export type vtable = struct {
	reader: nullable *reader,
	writer: nullable *writer,
	closer: nullable *closer,
	seeker: nullable *seeker,
	copier: nullable *copier,
};

// To make a stream, start a struct with one of these.
export type stream = *vtable;

export type handle = (file | *stream);

@symbol("__hare_read") fn system_read(buffer: *[*]u8, length: size) size;
@symbol("__hare_write") fn system_write(file: size, data: *[*]u8, length: size) size;

export fn strerror(err: error) str = match (err) {
case underread => yield "The input ended too soon";
case nomem => yield errors::strerror(nomem);
case let other: errors::error => yield errors::strerror(other);
};

// Reads at most len(buf) bytes, and returns how many.
export fn read(h: handle, buf: []u8) (size | EOF | error) = match (h) {
case let s: *stream =>
	return if (s.reader is null) errors::unsupported else (s.reader: *reader)(s, buf);
case let f: file =>
	if (f != 0) return errors::unsupported;
	const count = system_read(buf: *[*]u8, len(buf));
	return if (count == 0 && len(buf) > 0) EOF else count;
};

// Writes at most len(buf) bytes, and returns how many.
export fn write(h: handle, buf: const []u8) (size | error) = match (h) {
case let s: *stream =>
	return if (s.writer is null) errors::unsupported else (s.writer: *writer)(s, buf);
case let f: file =>
	if (f != 1 && f != 2) return errors::unsupported;
	const count = system_write(f: size, buf: *[*]u8, len(buf));
	return if (count == 0 && len(buf) > 0) errors::noaccess else count;
};

export fn close(h: handle) (void | error) = {
	if (h is file) return;
	const s = h as *stream;
	if (s.closer != null) (s.closer: *closer)(s)?;
};

// Moves to an offset, and returns it as counted from the start.
export fn seek(h: handle, off: off, w: whence) (off | error) = {
	if (h is file || (h as *stream).seeker is null) return errors::unsupported;
	return ((h as *stream).seeker: *seeker)(h as *stream, off, w);
};

export fn tell(h: handle) (off | error) = seek(h, 0, whence::CUR);

// Fills buf. It is an error if the input ends partway.
export fn readall(in: handle, buf: []u8) (size | EOF | error) = {
	let filled = 0z;
	for (filled < len(buf)) match (read(in, buf[filled..])?) {
	case let count: size => filled += count;
	case EOF => return if (filled == 0) EOF else filled: underread;
	};
	return filled;
};

export fn writeall(out: handle, buf: const []u8) (size | error) = {
	for (let rest = buf; len(rest) > 0) rest = rest[write(out, rest)?..];
	return len(buf);
};

// Copies to the end of the input, and returns how many bytes that was.
export fn copy(dest: handle, src: handle) (size | error) = {
	let buffer: [128]u8 = @undefined, total = 0z;
	for (let count => read(src, buffer)?) total += writeall(dest, buffer[..count])?;
	return total;
};

// Reads to the end of the input. The caller frees the result.
export fn drain(in: handle) ([]u8 | error) = {
	let buffer: [128]u8 = @undefined, all: []u8 = [], kept = false;
	defer if (!kept) free(all);
	for (let count => read(in, buffer)?) append(all, buffer[..count]...)?;
	kept = true;
	return all;
};

fn read_nothing(s: *stream, buf: []u8) (size | EOF | error) = EOF;
fn write_nowhere(s: *stream, buf: const []u8) (size | error) = len(buf);

// Has nothing to read, and forgets what is written.
export const empty: *stream = &(&vtable { reader = &read_nothing, writer = &write_nowhere, ... });
