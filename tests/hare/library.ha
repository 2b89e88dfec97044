// What this prints is the same with Hare's standard library and with isacc's own.
use ascii;
use bytes;
use encoding::utf8;
use errors;
use fmt;
use io;
use memio;
use os;
use strconv;
use strings;
use types;

fn integers() void = {
	fmt::println(types::I64_MIN, types::U64_MAX, -5i8, 7u16, 8z, 'é', true, void, null: nullable *opaque)!;
	fmt::printfln("[{:5}] [{:-5}] [{:=6}] [{:_*7x}] [{:+.5}] [{: }] [{:b}] [{:o}] [{:X}]", 42, 42, "abc", 255, 42, 1, 5, 8, 0xBEEF)!;
	fmt::printfln("{1} {0} {{}} {2:.2} {0%3}", 1, 2, "étude", &fmt::mods { width = 4, pad = '.', ... })!;
	for (let text .. ["-128", "128", "+7", "", "-", "1x"]) match (strconv::stoi8(text)) {
	case let number: i8 => fmt::print(number, "")!;
	case let at: strconv::invalid => fmt::printf("invalid@{} ", at: size)!;
	case strconv::overflow => fmt::print("overflow ")!;
	};
	fmt::println(strconv::stou64("ffffFFFFffffFFFF", strconv::base::HEX)!, strconv::stou64("18446744073709551616") is strconv::overflow)!;
};

fn floats() void = {
	fmt::println(0.0, -1.5, 100.0, 1000.0, 0.01, 0.001, 0.1f32, 1.0 / 3.0, 1e23f64, 16777216f32, 1.0 / 0.0)!;
	fmt::printfln("{:.2f} {:.3e} {:.3} {:f} {:e} {:F.} {:FsFEFSF2e} {:8.1f}", 2.675, 12345.678, 99.96, 1e6f64, 0.5, 3.0, 15.0, 0.25)!;
	for (let notation .. [strconv::ffmt::E, strconv::ffmt::F, strconv::ffmt::G]) {
		fmt::print(strconv::ftosf(33.35, notation, 0, strconv::fflags::SHOW_POINT)!, "")!;
	};
	for (let text .. ["0.1", "-12.5e+3", "9007199254740993", "1e400", "1.5x"]) match (strconv::stof64(text)) {
	case let number: f64 => fmt::print(number, "")!;
	case let error: strconv::error => fmt::print(error is strconv::overflow, "")!;
	};
	fmt::println(strconv::stof32("3.4028235e38")!, strconv::stof32("1e-45")!)!;
};

fn texts() void = {
	const words = strings::split("one,two;;four", ",;")!, joined = strings::join("+", words...)!;
	defer free(words);
	defer free(joined);
	const (before, after) = strings::rcut(joined, "+");
	fmt::println(len(words), joined, before, after, strings::rsplitn("a b c", " ", 2)![0], strings::splitn("a b c", " ", 2)![1])!;
	fmt::println(strings::index("naïve", 'v'), strings::byteindex("naïve", "v"), strings::rindex("abab", "ab"), strings::index("a", "b"))!;
	fmt::println(strings::trim("  x y\n"), strings::ltrim("ééa", 'é'), strings::sub("naïve", 2, 4), strings::trimsuffix("a.ha", ".ha"))!;
	fmt::println(strings::multireplace("a-b--c", ("--", "="), ("-", ""))!, strings::lpad("7", '0', 3)!, strings::compare("ab", "b") < 0)!;
	let backwards = strings::riter("añb");
	for (let r => strings::next(&backwards)) fmt::print(ascii::toupper(r))!;
	fmt::println("", ascii::strlower("MiXed É")!, ascii::ispunct('~'), strings::fromrunes(strings::torunes("€𝄞")!)!)!;
	fmt::println(strings::fromutf8([0xC0, 0x80]) is utf8::invalid, utf8::validate([0xED, 0xA0, 0x80]) is void, bytes::rindex([1, 2, 1], 1))!;
};

fn streams() void = {
	let text = memio::dynamic(), room: [4]u8 = [0...];
	defer io::close(&text)!;
	fmt::fprintln(&text, "through", "memory")!;
	io::seek(&text, 0, io::whence::SET)!;
	io::readall(&text, room)!;
	fmt::println(io::write(&memio::fixed([]), room) is errors::overflow)!;
	const copied = io::copy(os::stdout, &text)!;
	fmt::println(strings::fromutf8(room)!, copied, fmt::bsprint(room, 1234)!, fmt::asprintf("{}!", 6)!)!;
};

// The members of a union share their memory, whatever their widths.
fn unions() void = for (let given .. [`?`: (str | rune), '?']) {
	const copy: (bool | str | rune) = given;
	match (copy) {
	case let truth: bool => fmt::println(truth)!;
	case let text: str => fmt::print(text)!;
	case let r: rune => fmt::println(r)!;
	};
};

let stage = 0;

@init fn start() void = stage = 1;
@fini fn end() void = _ = fmt::println("stage", stage);

export fn main() void = {
	integers();
	floats();
	texts();
	streams();
	unions();
	stage += 1;
};
