// isacc run --target arm examples/hare/with_c examples/hare/with_c/shapes.c
use fmt;

export type point = struct { x: i32, y: i32 };

// A declaration without a body reaches a symbol of C. A slice is a pointer, a length and a capacity.
fn bounding_corner(points: []point) point;

// C calls this. In the root module, a name is its own symbol.
export fn larger(a: i32, b: i32) i32 = if (a > b) a else b;

export fn main() void = {
	const corner = bounding_corner([point { x = 3, y = -1 }, point { x = -4, y = 15 }, point { x = 9, y = 2 }]);
	fmt::printfln("Hare got ({}, {})", corner.x, corner.y)!;
};
