// isacc run examples/hare/counter
// The module `clock` is assembly, with a file for each of x86_64, aarch64 and riscv64.
use clock;
use fmt;

export fn main() void = {
	const before = clock::ticks();
	fmt::println("Timing this line.")!;
	fmt::printfln("It took {} ticks.", clock::ticks() - before)!;
};
