//! Generates C in which two compilers call each other through random signatures.
//!
//! One file is compiled by both. Each copy defines every function, and a caller of the other's. Both check every
//! scalar that they are given, and [`DRIVER`] prints the signatures for which something went wrong.

use std::fmt::Write;

use fastrand::Rng;

/// Compiled by the reference compiler.
pub const DRIVER: &str = r#"
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
struct test { void (*call)(void); const char *text; };
extern const struct test ours_tests[], theirs_tests[];
static const char *problem;
static sigjmp_buf next;
void wrong(const char *what) { problem = problem ? problem : what; }
static void crashed(int number) { wrong("a crash"); siglongjmp(next, 1); }
static void run(const char *caller, const struct test *test) {
    problem = 0;
    if (!sigsetjmp(next, 1)) test->call();
    if (problem) printf("called by %s, %s: %s\n", caller, problem, test->text);
}
int main(void) {
    int count = 0;
    signal(SIGSEGV, crashed), signal(SIGBUS, crashed), signal(SIGILL, crashed);
    for (; ours_tests[count].call; count++) run("isacc", &ours_tests[count]), run("gcc", &theirs_tests[count]);
    printf("%d signatures\n", count);
}
"#;

const PRELUDE: &str = "#include <stdarg.h>
#define JOIN(side, name) side##_##name
#define NAMED(side, name) JOIN(side, name)
#define CHECK(place, value) if (place != value) wrong(#place);
void wrong(const char *);
struct test { void (*call)(void); const char *text; };
";

/// Each with its width, and whether it is signed. Those from `int` on survive a `...`.
const INTEGERS: [(&str, u32, bool); 9] = [
    ("_Bool", 1, false),
    ("signed char", 8, true),
    ("unsigned char", 8, false),
    ("short", 16, true),
    ("unsigned short", 16, false),
    ("int", 32, true),
    ("unsigned", 32, false),
    ("long long", 64, true),
    ("unsigned long long", 64, false),
];

/// A type's name, and the path and value of each scalar that is set in it.
struct Sample {
    name: String,
    scalars: Vec<(String, String)>,
}

impl Sample {
    fn each(&self, variable: &str, line: impl Fn(String, &str) -> String) -> String {
        self.scalars.iter().map(|(path, value)| line(format!("{variable}{path}"), value)).collect()
    }

    fn define(&self, variable: &str) -> String {
        format!("{} {variable}; {}\n", self.name, self.each(variable, |place, value| format!("{place} = {value}; ")))
    }

    fn check(&self, variable: &str) -> String {
        self.each(variable, |place, value| format!("CHECK({place}, {value}) ")) + "\n"
    }
}

struct Generator {
    random: Rng,
    has_int128: bool,
    /// The definitions of the records of the signature in hand.
    records: String,
    count: usize,
}

impl Generator {
    fn integer(&mut self, width: u32, is_signed: bool) -> String {
        let bits = self.random.u64(..);
        if is_signed {
            format!("{}ll", (bits | 1) as i64 >> (64 - width))
        } else {
            format!("{}ull", bits >> (64 - width))
        }
    }

    fn float(&mut self, name: &str) -> Sample {
        Sample { name: name.into(), scalars: vec![(String::new(), format!("{}.25", self.random.i32(-99_999..99_999)))] }
    }

    fn scalar(&mut self, is_promoted: bool) -> Sample {
        let (name, value) = match self.random.u32(..16) {
            0..3 if !is_promoted => return self.float("float"),
            0..6 => return self.float("double"),
            6 => ("char *", format!("(char *){}ul", self.random.u32(..))),
            7 if self.has_int128 && self.random.bool() => {
                ("__int128", format!("((__int128){}ll << 64 | {}ull)", self.random.u32(..), self.random.u64(..)))
            }
            _ => {
                let (name, width, is_signed) =
                    INTEGERS[self.random.usize(if is_promoted { 5 } else { 0 }..INTEGERS.len())];
                (name, self.integer(width, is_signed))
            }
        };
        Sample { name: name.into(), scalars: vec![(String::new(), value)] }
    }

    /// A member's declaration, and its scalars. With `float`, it holds nothing but that type.
    fn member(&mut self, name: &str, float: Option<&str>, depth: u32) -> (String, Vec<(String, String)>) {
        if float.is_none() && self.random.u32(..7) == 0 {
            let (of, widest, is_signed) = INTEGERS[self.random.usize(1..INTEGERS.len())];
            let width = self.random.u32(1..=widest);
            let unnamed =
                if self.random.u32(..5) == 0 { format!(", : {}", self.random.u32(..widest)) } else { String::new() };
            return (
                format!("{of} {name} : {width}{unnamed}; "),
                vec![(format!(".{name}"), self.integer(width, is_signed))],
            );
        }
        let inner = match float {
            _ if depth < 2 && self.random.u32(..6) == 0 => self.record(float, depth + 1),
            Some(float) => self.float(float),
            None => self.scalar(false),
        };
        let length = (self.random.u32(..6) == 0).then(|| self.random.u32(1..=3));
        let indices =
            length.map_or(vec![String::new()], |length| Vec::from_iter((0..length).map(|at| format!("[{at}]"))));
        let paths = |index: &String| {
            Vec::from_iter(inner.scalars.iter().map(|(path, value)| (format!(".{name}{index}{path}"), value.clone())))
        };
        let bounds = length.map_or(String::new(), |length| format!("[{length}]"));
        (format!("{} {name}{bounds}; ", inner.name), indices.iter().flat_map(paths).collect())
    }

    fn record(&mut self, float: Option<&str>, depth: u32) -> Sample {
        let (is_union, most) = (self.random.u32(..6) == 0, if self.random.bool() || depth > 0 { 2 } else { 5 });
        let members = (0..self.random.u32(1..=most)).map(|index| self.member(&format!("m{index}"), float, depth));
        let (text, mut scalars): (String, Vec<_>) = members.unzip();
        if is_union {
            scalars = vec![scalars.swap_remove(self.random.usize(..scalars.len()))];
        }
        self.count += 1;
        let name = format!("{} r{}", if is_union { "union" } else { "struct" }, self.count);
        let _ = write!(self.records, "{name} {{ {text}}}; ");
        Sample { name, scalars: scalars.concat() }
    }

    fn sample(&mut self, is_promoted: bool) -> Sample {
        match self.random.u32(..12) {
            0 => self.record(Some("float"), 0),
            1 => self.record(Some("double"), 0),
            2..5 => self.record(None, 0),
            _ => self.scalar(is_promoted),
        }
    }

    /// Gives the functions, and the entry in the table of tests.
    fn signature(&mut self, number: usize) -> (String, String) {
        let most = if self.random.u32(..4) == 0 { 20 } else { 5 };
        let count = self.random.usize(1..=most);
        let named = if self.random.u32(..4) == 0 { self.random.usize(1..=count) } else { count + 1 };
        let arguments = Vec::from_iter((0..count).map(|index| (format!("a{index}"), self.sample(index + 1 >= named))));
        let (result, (fixed, rest)) = (self.sample(false), arguments.split_at(named.min(count)));
        let declare = |(name, sample): &(String, Sample)| format!("{} {name}", sample.name);
        let list = Vec::from_iter(fixed.iter().map(declare).chain((named <= count).then(|| "...".into()))).join(", ");
        let (records, of) = (std::mem::take(&mut self.records), &result.name);

        let mut code =
            format!("{records}\n{of} NAMED(THEM, f{number})({list});\n{of} NAMED(US, f{number})({list}) {{\n");
        if named <= count {
            code += &format!("va_list list; va_start(list, a{});\n", named - 1);
            code.extend(
                rest.iter().map(|argument| format!("{} = va_arg(list, {});\n", declare(argument), argument.1.name)),
            );
            code += "va_end(list);\n";
        }
        code.extend(arguments.iter().map(|(name, sample)| sample.check(name)));
        code += &format!("{}return result;\n}}\nstatic void call{number}(void) {{\n", result.define("result"));
        code.extend(arguments.iter().map(|(name, sample)| sample.define(name)));
        let names = Vec::from_iter(arguments.iter().map(|(name, _)| name.as_str())).join(", ");
        code += &format!("{of} result = NAMED(THEM, f{number})({names});\n{}}}\n", result.check("result"));
        let extra = String::from_iter(rest.iter().map(|argument| format!(" {};", declare(argument))));
        (code, format!("{{call{number}, \"{records}{of} f{number}({list}){extra}\"}},\n"))
    }
}

/// The file, in which `US` and `THEM` are to be defined as `ours` and `theirs`, or the other way round.
pub fn generate(count: usize, has_int128: bool) -> String {
    let mut generator = Generator { random: Rng::with_seed(1), has_int128, records: String::new(), count: 0 };
    let (functions, table): (String, String) = (0..count).map(|number| generator.signature(number)).unzip();
    format!("{PRELUDE}{functions}const struct test NAMED(US, tests)[] = {{\n{table}{{0}}}};\n")
}
