// What is called when a program aborts.
export type abort_handler = fn(path: *str, line: u64, col: u64, msg: str) never;

// Null for the default, so that a program needs no call through a pointer.
let handler: nullable *abort_handler = null;

// Sets the function that handles aborts, and returns the one that did.
export fn onabort(new: *abort_handler) *abort_handler = {
	defer handler = new;
	return if (handler is null) &report else handler: *abort_handler;
};

@symbol("abort") fn system_abort() never;

fn say(text: str) void = {
	system_write(2, (&text: *slice).data, len(text));
};

// Subtracts, because many CPUs have no divider.
fn say_number(number: u32) void = {
	static const powers: [_]u32 = [1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1];
	let rest = number;
	for (let power .. powers) {
		let digit: u8 = '0';
		for (rest >= power; rest -= power) digit += 1;
		if (number >= power || power == 1) system_write(2, &digit, 1);
	};
};

fn report(path: *str, line: u64, col: u64, msg: str) never = {
	say("Abort: ");
	say(*path);
	for (let number .. [line: u32, col: u32]) {
		say(":");
		say_number(number);
	};
	say(": ");
	say(msg);
	say("\n");
	system_abort();
};

export @symbol("rt.abort") fn abort_with(path: *str, line: u64, col: u64, msg: str) never = {
	match (handler) {
	case let custom: *abort_handler => custom(path, line, col, msg);
	case null => report(path, line, col, msg);
	};
};

// Aborts for one of the reasons that the compiler knows by number.
export fn abort_fixed(path: *str, line: u64, col: u64, reason: u64) void = {
	abort_with(path, line, col, switch (reason: u8) {
	case 0 => yield "slice or array access out of bounds";
	case 1 => yield "type assertion failed";
	case 2 => yield "unreachable code";
	case 3 => yield "slice allocation capacity smaller than initializer";
	case 4 => yield "assertion failed";
	case => yield "error occurred";
	});
};
