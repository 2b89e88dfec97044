// The program's arguments, its standard streams, and its end.
use io;
use rt;

export let stdin_file: io::file = 0;
export let stdout_file: io::file = 1;
export let stderr_file: io::file = 2;
export let stdin: io::handle = 0: io::file;
export let stdout: io::handle = 1: io::file;
export let stderr: io::handle = 2: io::file;

// A good size for a buffer, on a machine that may be small.
export def BUFSZ: size = 256;

// The first is the name of the program.
export let args: []str = [];

@symbol("__hare_arguments") fn system_arguments() *[*]nullable *[*]u8;

@init fn read_arguments() void = {
	const list = system_arguments();
	let count = 0z;
	for (list[count] != null) count += 1;
	args = alloc([""...], count)!;
	for (let i = 0z; i < count; i += 1) {
		const text = list[i]: *[*]u8;
		let length = 0z;
		for (text[length] != 0) length += 1;
		args[i] = *(&text[..length]: *str);
	};
};

export type status = enum { SUCCESS, FAILURE };

// Runs the @fini functions and ends the program.
export fn exit(status: int) never = rt::exit(status);
