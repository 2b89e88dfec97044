// Assignments that reach an object through a cast, a slice or a result.
type point = struct { x: int };
type same = point;

fn view(items: *[2]int) []int = items[..];

export fn main() void = {
	let p = point { x = 1 };
	(p: same).x = 2;
	let u: (point | void) = p;
	(u: point).x += 1;
	assert(p.x == 2 && (u as point).x == 3);

	let items = [1, 2];
	view(&items)[..] = [3, 4];
	view(&items)[0] = 5;
	items[1..][0] += 2;
	assert(items[0] == 5 && items[1] == 6);
};
