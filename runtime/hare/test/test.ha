// What a @test function can ask of the program that runs it.

type outcome = enum { RETURNED, ABORTED, SKIPPED };

type state = struct {
	name: str,
	outcome: outcome,
	expects_abort: bool,
	// Why it was skipped or aborted, and where.
	reason: str,
	place: (str, u64, u64),
};

let running: nullable *state = null;

@symbol("__hare_escape") fn escape() never;

fn own_state() *state = {
	assert(running != null, "this can be called only from a @test function");
	return running: *state;
};

// Returns the name of the test.
export fn current() str = own_state().name;

// From here on, the test passes only if it aborts.
export fn expectabort() void = own_state().expects_abort = true;

// Ends the test, which neither passes nor fails.
export fn skip(reason: str) never = {
	own_state().outcome = outcome::SKIPPED;
	own_state().reason = reason;
	escape();
};

@symbol("getenv") fn system_variable(name: *[*]u8) nullable *[*]u8;

fn is_included(keyword: str) bool = {
	const name = "HARETEST_INCLUDE\0", list = system_variable(*(&name: **[*]u8)): *[*]u8;
	for (let start = 0z, end = 0z; list != null; end += 1) {
		if (list[end] > ' ') continue;
		if (*(&list[start..end]: *str) == keyword) return true;
		if (list[end] == 0) break;
		start = end + 1;
	};
	return false;
};

// Skips the test unless the environment variable HARETEST_INCLUDE has all these words.
export fn require(keywords: str...) void = for (let keyword .. keywords) {
	if (!is_included(keyword)) skip("it needs a word in HARETEST_INCLUDE");
};
