// The ways to print. An `f` at the end takes a format string, and `ln` adds a newline.
use io;
use memio;
use os;
use strings;

fn end_line(h: io::handle, written: size) (size | io::error) = written + put(h, "\n")?;

export fn fprintln(h: io::handle, args: formattable...) (size | io::error) = end_line(h, fprint(h, args...)?);
export fn fprintfln(h: io::handle, fmt: str, args: field...) (size | io::error) =
	end_line(h, fprintf(h, fmt, args...)?);

export fn print(args: formattable...) (size | io::error) = fprint(os::stdout, args...);
export fn println(args: formattable...) (size | io::error) = fprintln(os::stdout, args...);
export fn printf(fmt: str, args: field...) (size | io::error) = fprintf(os::stdout, fmt, args...);
export fn printfln(fmt: str, args: field...) (size | io::error) = fprintfln(os::stdout, fmt, args...);

export fn error(args: formattable...) (size | io::error) = fprint(os::stderr, args...);
export fn errorln(args: formattable...) (size | io::error) = fprintln(os::stderr, args...);
export fn errorf(fmt: str, args: field...) (size | io::error) = fprintf(os::stderr, fmt, args...);
export fn errorfln(fmt: str, args: field...) (size | io::error) = fprintfln(os::stderr, fmt, args...);

// Says what went wrong, and ends the program with status 255.
export fn fatal(args: formattable...) never = {
	_ = errorln(args...);
	os::exit(255);
};

export fn fatalf(fmt: str, args: field...) never = {
	_ = errorfln(fmt, args...);
	os::exit(255);
};

fn collected(text: *memio::stream, outcome: (size | io::error)) (str | nomem) = {
	if (outcome is size) return strings::fromutf8_unsafe(memio::buffer(text));
	io::close(text)!;
	return nomem;
};

// These print into a string that the caller frees.
export fn asprint(args: formattable...) (str | nomem) = {
	let text = memio::dynamic();
	return collected(&text, fprint(&text, args...));
};

export fn asprintf(fmt: str, args: field...) (str | nomem) = {
	let text = memio::dynamic();
	return collected(&text, fprintf(&text, fmt, args...));
};

// These print into the caller's buffer.
export fn bsprint(buf: []u8, args: formattable...) (str | nomem) = {
	let text = memio::fixed(buf);
	return collected(&text, fprint(&text, args...));
};

export fn bsprintf(buf: []u8, fmt: str, args: field...) (str | nomem) = {
	let text = memio::fixed(buf);
	return collected(&text, fprintf(&text, fmt, args...));
};
