use io;
use memio;
use strings;
use types;

// G is whichever of scientific (E) and fixed (F) notation is shorter.
export type ffmt = enum { G, E, F };

export type fflags = enum uint {
	NONE = 0,
	SHOW_POS = 1 << 0,
	SHOW_POINT = 1 << 1,
	UPPERCASE = 1 << 2,
	UPPER_EXP = 1 << 3,
	SHOW_POS_EXP = 1 << 4,
	SHOW_TWO_EXP_DIGITS = 1 << 5,
};

// So many digits tell any two f64 apart, with one more for the neighbour that may be longer.
def ENOUGH_DIGITS = 18;

// Sets d to the shortest decimal that is nearer to whole times a power of two than to any other float.
// Below a power of two the floats are crowded, and their distance is half.
fn shortest(d: *decimal, whole: u64, power: int, crowded: bool) void = {
	const takes_ties = whole & 1 == 0;
	assign(d, 2 * whole + 1, power - 1);
	const point = d.point;
	let high = leading(d, point, ENOUGH_DIGITS);
	if (!takes_ties && d.count <= ENOUGH_DIGITS) high -= 1;
	assign(d, 4 * whole - (if (crowded) 1u64 else 2u64), power - 2);
	let low = leading(d, point, ENOUGH_DIGITS);
	if (!takes_ties || d.count + point - d.point > ENOUGH_DIGITS) low += 1;
	// Both bounds are allowed. Drop digits for as long as a number is left between them.
	let kept = ENOUGH_DIGITS;
	for (high / 10 >= (low + 9) / 10; kept -= 1) {
		high /= 10;
		low = (low + 9) / 10;
	};
	assign(d, whole, power);
	const below = leading(d, point, kept), own = kept - (point - d.point);
	shorten(d, own, below < low || below < high && rounds_up(d, own));
};

fn put(h: io::handle, text: str) (size | io::error) = io::writeall(h, strings::toutf8(text));

// Writes the digits before the one at split, and then so many after a point.
fn put_digits(h: io::handle, d: *decimal, split: int, fraction: int) (size | io::error) = {
	let total = 0z;
	for (let i = if (split > 0) 0 else split - 1; i < split + fraction; i += 1) {
		if (i == split) total += put(h, ".")?;
		total += io::writeall(h, ['0' + digit(d, i)])?;
	};
	return total;
};

fn has_exponent(d: *decimal, f: ffmt) bool = f == ffmt::E || f == ffmt::G && (d.point < -1 || d.point - d.count > 2);

fn put_decimal(h: io::handle, d: *decimal, f: ffmt, prec: (void | uint), flag: fflags) (size | io::error) = {
	const wanted = if (prec is void) -1 else if (prec as uint > 1 << 30) 1 << 30 else (prec as uint): int;
	const least = if (flag & fflags::SHOW_POINT != 0) 1 else 0;
	if (wanted >= 0) {
		let kept = if (f == ffmt::F) d.point + wanted else if (f == ffmt::E || wanted == 0) wanted + 1 else wanted;
		// A digit that is shown after the point is a true one, whatever the precision.
		const shown = (if (has_exponent(d, f)) 1 else d.point) + least;
		if (least > 0 && kept < shown) kept = shown;
		shorten(d, kept, rounds_up(d, kept));
	};
	if (d.count == 0) d.point = 1;
	const is_scientific = has_exponent(d, f);
	const split = if (is_scientific) 1 else d.point;
	const fraction = if (wanted >= 0 && f != ffmt::G) wanted else d.count - split;
	let total = put_digits(h, d, split, if (fraction < least) least else fraction)?;
	if (!is_scientific) return total;
	const exponent = if (d.point < 1) 1 - d.point else d.point - 1;
	total += put(h, if (flag & fflags::UPPER_EXP != 0) "E" else "e")?;
	total += put(h, if (d.point < 1) "-" else if (flag & fflags::SHOW_POS_EXP != 0) "+" else "")?;
	if (exponent < 10 && flag & fflags::SHOW_TWO_EXP_DIGITS != 0) total += put(h, "0")?;
	return total + put(h, itos(exponent))?;
};

// Writes a float. For E and F, prec is the digits after the point, and for G the most digits in all.
// Without it there are as few as tell the number from any other.
export fn fftosf(
	h: io::handle,
	n: types::floating,
	f: ffmt = ffmt::G,
	prec: (void | uint) = void,
	flag: fflags = fflags::NONE,
) (size | io::error) = {
	const (bits, layout) = match (n) {
	case let single: f32 => yield (*(&single: *u32): u64, SINGLE);
	case let wide: f64 => yield (*(&wide: *u64), DOUBLE);
	};
	const unit = 1u64 << layout.fraction_bits, top = (1u32 << layout.exponent_bits) - 1;
	const fraction = bits & unit - 1, upper = (bits >> layout.fraction_bits): u32, exponent = upper & top;
	const shouts = flag & fflags::UPPERCASE != 0;
	if (exponent == top && fraction != 0) return put(h, if (shouts) "NAN" else "nan");
	const sign = put(h, if (upper > top) "-" else if (flag & fflags::SHOW_POS != 0) "+" else "")?;
	if (exponent == top) return sign + put(h, if (shouts) "INFINITY" else "infinity")?;

	// It is too large for the stack of a small machine.
	static let d = decimal { ... };
	const whole = if (exponent == 0) fraction else fraction | unit;
	const power = least_power(layout) + (if (exponent == 0) 0 else exponent: int - 1);
	if (prec is void && whole != 0) {
		shortest(&d, whole, power, fraction == 0 && exponent > 1);
	} else {
		assign(&d, whole, power);
	};
	return sign + put_decimal(h, &d, f, prec, flag)?;
};

// Like [[fftosf]], into a string that the caller frees.
export fn ftosf(
	n: types::floating,
	f: ffmt = ffmt::G,
	prec: (void | uint) = void,
	flag: fflags = fflags::NONE,
) (str | nomem) = {
	let text = memio::dynamic();
	if (fftosf(&text, n, f, prec, flag) is size) return strings::fromutf8_unsafe(memio::buffer(&text));
	io::close(&text)!;
	return nomem;
};

fn briefly(n: types::floating) str = {
	static let room: [32]u8 = [0...];
	return strings::fromutf8_unsafe(room[..fftosf(&memio::fixed(room), n)!]);
};

export fn f64tos(n: f64) const str = briefly(n);
export fn f32tos(n: f32) const str = briefly(n);
