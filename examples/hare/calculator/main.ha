// isacc run --target amo examples/hare/calculator -- '2 * (3 + 4)'
// isacc test --target amo examples/hare/calculator
use fmt;
use os;
use parse;

type division_by_zero = !void;

fn evaluate(tree: *parse::tree) (i64 | division_by_zero) = match (*tree) {
case let number: i64 =>
	return number;
case let operation: parse::operation =>
	const left = evaluate(operation.left)?, right = evaluate(operation.right)?;
	switch (operation.sign) {
	case '+' => return left + right;
	case '-' => return left - right;
	case '*' => return left * right;
	case => return if (right == 0) division_by_zero else left / right;
	};
};

fn calculate(text: str) (i64 | division_by_zero | parse::error) = {
	const tree = parse::expression(text)?;
	defer parse::finish(tree);
	return evaluate(tree)?;
};

export fn main() void = {
	const samples = ["1 + 2 * 3", "(1 + 2) * 3000000000", "1 / (2 - 2)", "4 + * 2"];
	for (let text .. if (len(os::args) > 1) os::args[1..] else samples[..]) {
		match (calculate(text)) {
		case let value: i64 => fmt::printfln("{} = {}", text, value)!;
		case division_by_zero => fmt::printfln("{}: division by zero", text)!;
		case let at: parse::unexpected => fmt::printfln("{}: a mistake at column {}", text, at: size + 1)!;
		case nomem => fmt::fatal("out of memory");
		};
	};
};

@test fn precedence() void = assert(calculate("2 + 3 * 4 - 6 / 2")! == 11);

@test fn errors() void = {
	assert(calculate("1 / 0") is division_by_zero);
	assert(calculate("(1") as parse::unexpected == 2);
};
