type base = struct { id: u8, weight: u64 };
type derived = struct { base, _: u16, name: str, next: nullable *derived };
type tight = struct @packed { a: u8, b: u32, c: base };
type either = union { whole: u32, other: i32 };

let ring = derived { id = 1, name = "ring", next = null, ... };
let linked: derived = derived { base { id = 2, weight = 3 }, name = "", next = &linked };
let table: [_](str, *fn(a: int, b: int) int) = [("add", &add), ("first", &first)];
let numbers: [6]i16 = [1, 2, 3...];
let window = numbers[1..4];
let third = &numbers[2];
def SQUARES: [_]u64 = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81];

fn add(a: int, b: int = 10) int = a + b;
fn first(a: int, _: int) int = a;
fn weight(of: *base) u64 = of.weight;
fn swap(pair: (u8, base)) (base, u8) = (pair.1, pair.0);
fn make(id: u8) base = base { id = id, weight = 1 << 40 };

fn bump(counter: *base) u8 = {
	counter.id += 1;
	return counter.id;
};

fn both(early: base, late: u8) u8 = early.id * 10 + late;

fn total(start: int, rest: int...) int = {
	for (let value .. rest) start += value;
	return start;
};

fn c_total(count: int, ...) i64 = {
	let list = vastart(), sum = 0i64;
	defer vaend(list);
	for (count > 0; count -= 1) sum += vaarg(list, i8);
	return sum + vaarg(list, i64);
};

fn ticket() int = {
	static let (last, step) = (0, 5);
	last += step;
	return last;
};

export fn main() void = {
	assert(ring.weight == 0 && weight(&linked) == 3 && (linked.next as *derived).id == 2);
	assert(table[0].1(2, 3) == 5 && table[1].0 == "first" && add(1) == 11);
	assert(len(window) == 3 && window[0] == 2 && *third == 3 && numbers[5] == 3);
	static assert(SQUARES[3] == 9 && len(SQUARES[2..][..3]) == 3 && offset(ring.id) == 0);

	// A constant's memory is new at each use.
	for (let i = 0z; i < 2; i += 1) {
		let squares: []u64 = SQUARES;
		assert(squares[9] == 81 && SQUARES[i] == i);
		squares[9] = 0;
	};

	let packed = [tight { a = 1, b = 0x01020304, c = make(5) }, tight { ... }];
	packed[1].c = make(6);
	assert(packed[0].b == 0x01020304 && both(packed[1].c, 1) == 61 && either { whole = ~0 }.other == -1);

	// Values are read before they are overwritten.
	let pair = (1, 2), counter = make(1), grid: [2][2]int = [[1, 2]...];
	pair = (pair.1, pair.0);
	grid[1] = [grid[1][1], grid[1][0]];
	assert(pair.0 == 2 && pair.1 == 1 && grid[0][0] == 1 && grid[1][1] == 1 && both(counter, bump(&counter)) == 12);

	const (moved, _) = swap((9, counter)), indirect = &(&moved);
	assert(indirect.id == 2 && total(1) == 1 && total(1, 2, 3) == 6 && total(0, [4, 5]...) == 9);
	assert(c_total(2, -1i8, void, 3i8, 1i64 << 40) == (1 << 40) + 2 && ticket() + ticket() == 15);
};
