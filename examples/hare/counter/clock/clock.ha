// Reads the CPU's own counter of time.
export fn ticks() u64;

// Tells the CPU that the program is only waiting. Nothing calls this, so it is left out of the program.
export fn relax() void;
