// isacc run --target symphony examples/hare/hello.ha -- Harriet
use fmt;
use os;

export fn main() void = {
	const name = if (len(os::args) > 1) os::args[1] else "world";
	fmt::printfln("Hello, {}! A pointer here has {} bytes.", name, size(*opaque))!;
};
