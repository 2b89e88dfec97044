use rt;

type tree = struct { label: u8, children: []tree };

fn digits(items: []int) u64 = {
	let number = 0u64;
	for (let item .. items) number = number * 10 + item: u64;
	return number;
};

fn room(items: []opaque) size = (&items: *rt::slice).capacity;

fn count(t: *tree) int = {
	let total = 1;
	for (let child &.. t.children) total += count(child);
	return total;
};

export fn main() void = {
	let items: []int = [];
	defer free(items);
	append(items, 1)!;
	append(items, [2, 3]...)!;
	append(items, [4, 5...], 3)!;
	insert(items[0], 9)!;
	insert(items[2], [7, 8]...)!;
	assert(digits(items) == 917823455);
	delete(items[0]);
	delete(items[1..3]);
	static delete(items[len(items) - 1..]);
	assert(digits(items) == 12345);

	// Overlapping ranges move whole.
	items[1..] = items[..4];
	items[..2] = items[1..3];
	items[3..] = [6...];
	assert(digits(items) == 12266);

	// A failure leaves the slice as it was.
	const before = room(items);
	assert(append(items, [0...], 9000) is nomem && append(items, [0...], ~0z) is nomem);
	assert(digits(items) == 12266 && room(items) == before && alloc([0u64...], ~0z / 2) is nomem);

	let buffer: [4]int = [0...], used = buffer[1..1];
	static append(used, [1, 2]...)!;
	static insert(used[0], 3)!;
	assert(static append(used, 4) is nomem && digits(buffer) == 312 && room(buffer[3..]) == 1);

	const copy = alloc(items...)!, roomy: []int = alloc([1, 2], 8)!, filled = alloc([1, 2, 3...], 5)!;
	items[0] = 0;
	assert(digits(copy) == 12266 && room(roomy) == 8 && digits(roomy) == 12 && digits(filled) == 12333);
	const empty: []int = alloc([], 0)!, boxed: *[3]int = alloc([4...])!;
	assert(len(empty) == 0 && digits(boxed) == 444);

	const leaf = tree { label = 1, ... };
	const root = alloc(tree { label = 0, children = [leaf, tree { label = 2, children = [leaf, leaf] }] })!;
	assert(count(root) == 5);
};
