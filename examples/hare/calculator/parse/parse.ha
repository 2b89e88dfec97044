use ascii;
use strconv;
use strings;

export type tree = (i64 | operation);
export type operation = struct { sign: rune, left: *tree, right: *tree };

// The offset of what makes no sense.
export type unexpected = !size;
export type error = !(unexpected | nomem);

// Takes the next rune if it is one of `wanted`.
fn accept(input: *strings::iterator, wanted: str) (rune | done) = {
	let ahead = *input;
	for (let r => strings::next(&ahead)) {
		if (r != ' ' && !strings::contains(wanted, r)) break;
		*input = ahead;
		if (r != ' ') return r;
	};
	return done;
};

fn operand(input: *strings::iterator) (*tree | error) = {
	if (accept(input, "(") is rune) {
		const inner = chain(input, "+-", "*/")?;
		if (accept(input, ")") is rune) return inner;
		finish(inner);
		return strings::position(input): unexpected;
	};
	let start = *input;
	for (let r => strings::next(input)) if (!ascii::isdigit(r)) {
		strings::prev(input);
		break;
	};
	match (strconv::stoi64(strings::slice(&start, input))) {
	case let number: i64 => return alloc(number: tree)?;
	case => return strings::position(&start): unexpected;
	};
};

// Each of `levels` lists signs that bind tighter than those before.
fn chain(input: *strings::iterator, levels: str...) (*tree | error) = {
	if (len(levels) == 0) return operand(input);
	let left = chain(input, levels[1..]...)?, ok = false;
	defer if (!ok) finish(left);
	for (let sign => accept(input, levels[0])) {
		const right = chain(input, levels[1..]...)?;
		left = alloc(operation { sign = sign, left = left, right = right })?;
	};
	ok = true;
	return left;
};

// The caller passes the result to [[finish]].
export fn expression(text: str) (*tree | error) = {
	let input = strings::iter(text);
	const whole = chain(&input, "+-", "*/")?;
	if (strings::iterstr(&input) == "") return whole;
	finish(whole);
	return strings::position(&input): unexpected;
};

export fn finish(node: *tree) void = {
	if (*node is operation) {
		finish((*node as operation).left);
		finish((*node as operation).right);
	};
	free(node);
};
