// The C runtime starts the program, and runs its @init and @fini functions.

@symbol("__hare_exit") fn system_exit(status: size) never;
@symbol("__hare_write") fn system_write(file: size, data: nullable *opaque, length: size) size;

// Runs the @fini functions and ends the program.
export fn exit(status: int) never = system_exit((status & 0xFF): size);
