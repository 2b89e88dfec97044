type missing = !void;
type broken = !void;
type code = !u8;
type error = !(missing | broken | code);
type small = (u8 | void);
type large = (...small | u64 | str);

def CHOSEN: large = "text";
let stored: [](int | (u8, str)) = [4, (5, "five")];

fn find(key: int) (size | missing) = if (key < 0) missing else key: size;

fn check(key: int) (void | code | broken) = switch (key) {
case 7 => yield 70: code;
case 8 => yield broken;
case => void;
};

fn look_up(key: int) (size | error) = {
	check(key)?;
	if (key == 0) return 100;
	return find(key)? + 1;
};

fn outer(key: int) (str | error | nomem) = if (look_up(key)? > 5) "many" else "few";

fn describe(key: int) int = match (outer(key)) {
case missing => yield -1;
case let number: code => yield number: int;
case error => yield -2;
case let text: str => yield len(text): int;
case => abort();
};

export fn main() void = {
	assert(describe(-1) == -1 && describe(7) == 70 && describe(8) == -2 && describe(0) == 4 && describe(1) == 3);
	assert(look_up(8) is error && look_up(8) is broken && !(look_up(8) is missing) && look_up(2)! == 3);
	static assert(CHOSEN is str && len(CHOSEN as str) == 4 && !(CHOSEN is small));
	assert(stored[0] as int == 4 && (stored[1] as (u8, str)).1 == "five");

	let little: small = 200, big: large = little;
	assert(big is u8 && big is small && big as small as u8 == 200);
	big = 1u64 << 50;
	match (&big) {
	case void => abort();
	case let number: *u64 => *number += 1;
	case => abort();
	};
	assert(big: u64 == (1 << 50) + 1);

	// A case binds a copy.
	match (stored[1]) {
	case let (number, _): (u8, str) =>
		stored[1] = 0;
		assert(number == 5);
	case int => abort();
	};

	let target = 3, pointer = if (target > 5) &target else null;
	assert(pointer is null);
	pointer = &target;
	assert(3 == match (pointer) { case null => yield 0; case let p: *int => yield *p; });
	const mixed = if (target == 3) 1.5 else if (target == 4) "four";
	assert(mixed as f64 == 1.5);
};
