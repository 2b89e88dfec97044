// Code pointers have four units here, and data pointers two.
type early = [size(holder)]u8;
type holder = struct { call: *synonym };
type data = [size(*holder)]u8;
type synonym = callback;
type callback = fn(scratch: [size(*callback)]u8) void;

export fn main() void = {
	assert(size(early) == 4 && size(holder) == 4 && size(*callback) == 4);
	assert(size(data) == 2);
};
