@symbol(".main") fn program_main() void;

// A program whose `main` is written in C leaves this out.
export @symbol("main") fn start() never = {
	program_main();
	exit(0);
};
