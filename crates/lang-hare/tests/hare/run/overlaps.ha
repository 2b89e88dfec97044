type number = union { first: u32, second: u32 };
type target = union { one: *int, other: *int, bits: uintptr };

let one = 1;
let other = 2;
let cleared = number { first = 1, second = 0 };
let moved = target { one = &one, other = &other };
let replaced = target { one = &one, bits = 4 };

fn digits(items: []u16) u64 = {
	let number = 0u64;
	for (let item .. items) number = number * 10 + item;
	return number;
};

fn fresh(capacity: size) []u16 = alloc([1, 2, 3, 4], capacity)!;

fn grown(items: *[]u16) size = {
	append(items, 5)!;
	return 1;
};

export fn main() void = {
	// In a constant as in a variable, the last field given for a union's memory wins.
	assert(cleared.first == 0 && *moved.one == 2 && replaced.bits == 4);

	// A slice can take its own elements, whether or not it has to grow.
	for (let capacity .. [4z, 8]) {
		let items = fresh(capacity);
		append(items, items...)!;
		assert(digits(items) == 12341234);
		for (let (index, low, wanted) .. [(3z, 0z, 123124u64), (2, 1, 122334), (2, 2, 123434), (0, 2, 341234)]) {
			let items = fresh(capacity);
			insert(items[index], items[low..low + 2]...)!;
			assert(digits(items) == wanted);
		};
	};

	let items = fresh(4);
	delete(items[grown(&items)]);
	assert(digits(items) == 1345);
	delete(items[grown(&items)..3]);
	assert(digits(items) == 155);
};
