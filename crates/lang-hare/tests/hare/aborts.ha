let three = 3z;
let items: []int = [1, 2, 3];
let either: (int | str | !void) = 1;

export fn index() void = _ = items[three]; // reason 0
export fn negative() void = _ = items[2 - three: int]; // reason 0
export fn wide() void = _ = items[(three: u64 - 2) << 32]; // reason 0
export fn past_end() void = _ = items[..three + 1]; // reason 0
export fn past_start() void = _ = items[three + 1..]; // reason 0
export fn backwards() void = _ = items[three..1]; // reason 0
export fn lengths() void = items[..] = [1, 2]; // reason 0
export fn inserted() void = insert(items[three + 1], 0)!; // reason 0
export fn deleted() void = delete(items[three]); // reason 0
export fn member() void = _ = either as str; // reason 1
export fn pointer() void = _ = null: nullable *int as *int; // reason 1
export fn unmatched() void = match (either) { case str => void; }; // reason 2
export fn capacity() void = _ = alloc(items, three - 1); // reason 3
export fn assertion() void = { defer items[9] = 0; assert(three == 4); }; // reason 4
export fn error() void = static append(items, 4)!; // reason 5
export fn message() void = assert(three == 4, "no"); // a message
