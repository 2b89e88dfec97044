use fmt;
use os;
use rt;
use strings;

type entry = struct { name: str, run: *fn() void };

@symbol("__test_array_start") const first: [*]entry;
@symbol("__test_array_end") const past_last: [*]entry;
@symbol("__hare_attempt") fn attempt(test: *fn() void) void;

// In a pattern, `*` stands for any text and `?` for one byte.
fn fits(pattern: []u8, name: []u8) bool = {
	if (len(pattern) == 0) return len(name) == 0;
	if (pattern[0] == '*') return fits(pattern[1..], name) || len(name) > 0 && fits(pattern, name[1..]);
	return len(name) > 0 && (pattern[0] == '?' || pattern[0] == name[0]) && fits(pattern[1..], name[1..]);
};

fn is_chosen(name: str) bool = for (let i = 1z; i < len(os::args); i += 1) {
	if (fits(strings::toutf8(os::args[i]), strings::toutf8(name))) break true;
} else len(os::args) <= 1;

fn caught(path: *str, line: u64, col: u64, msg: str) never = {
	const test = own_state();
	test.outcome = outcome::ABORTED;
	// The message may lie on the stack that is about to be left.
	test.reason = match (strings::dup(msg)) {
	case let copy: str => yield copy;
	case nomem => yield "";
	};
	test.place = (*path, line, col);
	escape();
};

fn run(test: *entry) state = {
	let result = state { name = test.name, ... };
	running = &result;
	const before = rt::onabort(&caught);
	attempt(test.run);
	rt::onabort(before);
	running = null;
	return result;
};

export @symbol("main") fn run_all() never = {
	const tests = first[..(&past_last: uintptr - &first: uintptr): size / size(entry)];
	let passed = 0z, failed = 0z, skipped = 0z;
	for (let test &.. tests) {
		if (!is_chosen(test.name)) continue;
		fmt::printf("{}...", test.name)!;
		const result = run(test), (path, line, col) = result.place;
		if (result.outcome == outcome::SKIPPED) {
			skipped += 1;
			fmt::println("SKIP:", result.reason)!;
		} else if (result.expects_abort == (result.outcome == outcome::ABORTED)) {
			passed += 1;
			fmt::println("PASS")!;
		} else {
			failed += 1;
			if (result.expects_abort) fmt::println("FAIL: it was expected to abort")!
			else fmt::printfln("FAIL: {}:{}:{}: {}", path, line, col, result.reason)!;
		};
	};
	fmt::printfln("\n{} passed; {} failed; {} skipped", passed, failed, skipped)!;
	os::exit(if (failed > 0) 1 else 0);
};
