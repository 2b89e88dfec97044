// Errors that many modules share.

export type busy = !void;
export type exists = !void;
export type invalid = !void;
export type noaccess = !void;
export type noentry = !void;
export type overflow = !void;
export type unsupported = !void;
export type timeout = !void;
export type cancelled = !void;
export type refused = !void;
export type interrupted = !void;
export type again = !void;
export type netunreachable = !void;

export type opaque_data = [3]u64;

// An error of any other kind, which can describe itself.
export type opaque_ = !struct {
	strerror: *fn(op: *opaque_data) const str,
	data: opaque_data,
};

export type error = !(busy | exists | invalid | noaccess | noentry | overflow | unsupported | timeout
	| cancelled | refused | interrupted | again | netunreachable | opaque_);

// Describes an error.
export fn strerror(err: (error | nomem)) const str = match (err) {
case busy => yield "The resource is in use";
case exists => yield "That exists already";
case invalid => yield "An argument is not valid";
case noaccess => yield "Permission is denied";
case noentry => yield "That does not exist";
case overflow => yield "A number is too large";
case unsupported => yield "That is not supported";
case timeout => yield "Time ran out";
case cancelled => yield "That was cancelled";
case refused => yield "The connection was refused";
case interrupted => yield "That was interrupted";
case again => yield "Try again";
case netunreachable => yield "The network cannot be reached";
case nomem => yield "Memory ran out";
case let other: opaque_ => yield other.strerror(&other.data);
};
