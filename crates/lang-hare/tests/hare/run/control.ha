let trail = 0u64;

fn mark(digit: u64) void = trail = trail * 10 + digit;

fn leave(how: int) u64 = {
	trail = 0;
	defer mark(1);
	for :rounds (let round = 0; round < 2; round += 1) {
		defer mark(2);
		if (how == 0) return trail + 7;
		:inner {
			defer {
				defer mark(4);
				mark(3);
			};
			switch (how) {
			case 1 => break :rounds;
			case 2, 3 => if (how == 2) continue else yield :inner;
			case => return 8;
			};
		};
		mark(5);
	};
	return 9;
};

fn countdown(left: *int) ((int, bool) | done) = {
	*left -= 1;
	return if (*left < 0) done else (*left, *left % 2 == 0);
};

fn weekday(name: str) int = switch (name) {
case "sat", "sun", "" => yield 0;
case "mon" => yield 1;
case => yield 2;
};

export fn main() void = {
	assert(leave(0) == 7 && trail == 21 && leave(1) == 9 && trail == 3421 && leave(2) == 9 && trail == 3423421);
	assert(leave(3) == 9 && trail == 345234521 && leave(4) == 8 && trail == 3421);

	let values: [4]u16 = [1, 2, 3, 4], sum = 0u16, left = 5, evens = 0;
	for (let value &.. values) *value *= 2;
	for (let value .. values[1..]) sum += value;
	for (let (number, is_even) => countdown(&left)) if (is_even) evens += number;
	assert(sum == 18 && evens == 6);

	const found = for (let value .. values) {
		if (value > 4) break value;
	};
	const absent: u8 = for (let value .. values) {
		if (value > 8) break 1;
	} else 2;
	assert(found as u16 == 6 && absent == 2 && weekday("sun") + weekday("") == 0 && weekday("mon") + weekday("moo") == 3);

	// A yielded value is taken before the block's defers run.
	const before = {
		defer sum = 0;
		yield sum;
	};
	const after = :outer {
		_ = (mark(0), { if (sum == 0) yield :outer, 1; yield 2; });
		yield 3;
	};
	assert(before == 18 && after == 1 && (sum == 0 || 1 / sum == 0));
};
