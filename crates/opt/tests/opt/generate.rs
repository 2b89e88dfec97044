//! Writes random C programs that end, stay in bounds and report their state through `emit`.

use fastrand::Rng;

const TYPES: [&str; 12] = [
    "int",
    "int",
    "int",
    "unsigned",
    "unsigned",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "long",
    "long long",
    "unsigned long long",
];

const PRELUDE: &str = "void emit(long long);
struct record { int first; unsigned char second; short third; unsigned low : 3; int high : 7; long last; };
union mixed { unsigned long long whole; unsigned long halves[1]; unsigned short shorts[2]; signed char units[4]; };
struct record shared, records[4];
int numbers[64], others[64], *pointer = numbers;
static unsigned char bytes[64];
static short shorts[64];
static const short table[16] = { 3, -1, 4, 1, -5, 9, 2, 6, 5, -3, 500, 8 };
volatile int unknown = 37;
static struct record changed(struct record old, int by) { old.first += by; old.high = by; return old; }
";

const PLACES: [&str; 17] = [
    "local.first",
    "local.second",
    "local.third",
    "local.low",
    "local.high",
    "local.last",
    "shared.first",
    "shared.third",
    "shared.high",
    "both.whole",
    "both.halves[0]",
    "both.shorts[1]",
    "both.units[2]",
    "*pointer",
    "*given",
    "given[1]",
    "few[2]",
];

const VARIABLES: usize = 5;
const FUNCTIONS: usize = 4;

struct Writer {
    random: Rng,
    /// The function being written, which may call earlier ones.
    function: usize,
    /// Loop counters in scope. Each lies between 0 and 40.
    counters: Vec<String>,
    names: usize,
}

pub fn program(seed: u64) -> String {
    let mut writer = Writer { random: Rng::with_seed(seed), function: 0, counters: Vec::new(), names: 0 };
    let mut text = String::from(PRELUDE);
    for index in 0..VARIABLES {
        text +=
            &format!("{} {} g{index} = {};\n", writer.pick(&["static", ""]), writer.pick(&TYPES), writer.constant());
    }
    text.extend((0..FUNCTIONS).map(|index| writer.function(index)));
    let calls: String = (0..5)
        .map(|_| {
            format!(
                "emit(f{}(unknown * {}, unknown - 36, others));\n",
                writer.random.usize(2..FUNCTIONS),
                writer.constant()
            )
        })
        .collect();
    let state: String = (0..VARIABLES).map(|index| format!("emit(g{index}); ")).collect();
    let arrays = "for (int i = 0; i < 64; i++) emit(numbers[i] + 3 * others[i] + 5 * bytes[i] + 7 * shorts[i]);";
    format!("{text}int main(void) {{\n{calls}{state}\n{arrays}\nreturn shared.first + records[1].third;\n}}\n")
}

impl Writer {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn constant(&mut self) -> String {
        match self.random.u8(..8) {
            0..4 => self.random.i32(-2..9).to_string(),
            4 => self.random.i32(-300..300).to_string(),
            5 => format!("{}", (1u64 << self.random.u32(..34)) - self.random.u64(..2)),
            6 => format!("{:#x}", self.random.u32(..)),
            _ => self.pick(&["127", "128", "255", "-128", "32767", "65535u", "0x7fffffff", "-1u", "10"]).into(),
        }
    }

    fn function(&mut self, index: usize) -> String {
        self.function = index;
        let (linkage, result, parameter) =
            (self.pick(&["static", "static inline", ""]), self.pick(&TYPES), self.pick(&TYPES));
        let mut text = format!("{linkage} {result} f{index}({parameter} v0, int v1, int *given) {{\n");
        for variable in 2..VARIABLES {
            text += &format!(
                "{} v{variable} = {};\n",
                self.pick(&TYPES),
                if self.random.bool() { self.constant() } else { "v0".into() }
            );
        }
        text += "struct record local = { v0, 2 }; union mixed both = { v1 }; int few[4] = { 1, v1 }, step = v1 & 1;\n";
        text.extend((0..self.random.usize(1..7)).map(|_| self.statement(3)));
        format!("{text}return v0 + v2 * 3 + (v3 ^ v4) + {};\n}}\n", self.expression(2))
    }

    fn index(&mut self, depth: u32) -> String {
        match self.random.choice(self.counters.clone()) {
            Some(counter) if self.random.u8(..4) > 0 => {
                self.pick(&["#", "#", "# + 3", "40 - #", "# / 2", "# * step"]).replace('#', &counter)
            }
            _ => format!("{} & 31", self.expression(depth.saturating_sub(1))),
        }
    }

    fn place(&mut self, depth: u32) -> String {
        match self.random.u8(..12) {
            0..6 => format!("v{}", self.random.usize(..VARIABLES)),
            6 | 7 => format!("g{}", self.random.usize(..VARIABLES)),
            8 | 9 => format!("{}[{}]", self.pick(&["numbers", "others", "bytes", "shorts"]), self.index(depth)),
            _ => self.pick(&PLACES).into(),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (left, test) = (self.expression(depth), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        match self.random.u8(..8) {
            0 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1))
            }
            1 => format!(
                "({left} {test} {} {} {left} {} {})",
                self.constant(),
                self.pick(&["&&", "||"]),
                self.pick(&["<", ">=", "==", "!="]),
                self.constant()
            ),
            2 => format!("!{left}"),
            5 if depth > 0 => {
                format!("({} {} {})", self.condition(0), self.pick(&["&", "|"]), self.condition(depth - 1))
            }
            3 | 4 => format!("({left} {test} {})", self.expression(depth)),
            _ => format!("({left} {test} {})", self.constant()),
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.random.u8(..5) > 0) else {
            let counter = self.random.choice(self.counters.clone()).filter(|_| self.random.u8(..4) == 0);
            return counter.unwrap_or_else(|| {
                if self.random.u8(..5) == 0 { format!("({})", self.constant()) } else { self.place(depth) }
            });
        };
        let left = self.expression(depth);
        match self.random.u8(..16) {
            0..4 => format!("({left} {} {})", self.pick(&["+", "+", "-", "*", "&", "|", "^"]), self.expression(depth)),
            4..7 => format!("({left} {} {})", self.pick(&["+", "-", "*", "&", "|", "^"]), self.constant()),
            7 => format!("({left} {} {})", self.pick(&["<<", ">>"]), self.pick(&["1", "2", "3", "7", "8", "15"])),
            8 => format!("({left} {} ({} & 15))", self.pick(&["<<", ">>"]), self.expression(depth)),
            9 => format!(
                "({left} {} {})",
                self.pick(&["/", "%"]),
                self.pick(&["2", "3", "7", "8", "10", "10u", "-6", "1000", "641u"])
            ),
            10 => format!("({left} {} (({} & 63) + 1))", self.pick(&["/", "%"]), self.expression(depth)),
            11 => format!("({}){left}", self.pick(&TYPES)),
            12 => format!("{}({left})", self.pick(&["-", "~"])),
            13 => format!("({} ? {left} : {})", self.condition(depth), self.expression(depth)),
            14 => format!("table[{left} & 15]"),
            _ => self.condition(depth),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        format!("{{\n{}}}\n", (0..self.random.usize(1..4)).map(|_| self.statement(depth)).collect::<String>())
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 14 } else { 26 }) {
            0..7 => format!("{} {} {};\n", self.place(2), self.pick(&["=", "=", "+=", "^=", "-="]), self.expression(3)),
            7 => format!("{} = {};\n", self.place(1), self.constant()),
            8 => format!("emit({});\n", self.expression(2)),
            9 => self
                .pick(&[
                    "local = shared;\n",
                    "shared = local;\n",
                    "records[v1 & 3] = local;\n",
                    "local = changed(local, v1);\n",
                    "pointer = others + (v1 & 7);\n",
                    "given = v0 & 1 ? few : numbers;\n",
                    "local = (struct record){ 0 };\n",
                    "v2++;\n",
                ])
                .into(),
            10 if self.function > 0 && self.counters.len() < 2 => {
                let callee = self.random.usize(..if self.counters.is_empty() { self.function } else { 1 });
                format!(
                    "v2 = f{callee}({}, {}, {});\n",
                    self.expression(1),
                    self.constant(),
                    self.pick(&["given", "few", "numbers"])
                )
            }
            10 | 11 if !self.counters.is_empty() => {
                format!("if ({}) {};\n", self.condition(1), self.pick(&["break", "continue"]))
            }
            12 if self.random.u8(..4) == 0 => format!("if ({}) return {};\n", self.condition(1), self.expression(1)),
            10..14 => format!(
                "if ({}) v{}{};\n",
                self.condition(1),
                self.random.usize(..VARIABLES),
                self.pick(&["++", "--", " = 0", " |= 4"])
            ),
            14..16 => format!("if ({}) {}", self.condition(1), self.block(depth - 1)),
            16..18 => format!("if ({}) {} else {}", self.condition(1), self.block(depth - 1), self.block(depth - 1)),
            18 | 19 => self.switch(depth - 1),
            20 => {
                let label = self.name("inside");
                format!(
                    "if ({}) goto {label};\nif ({}) {{\n{}{label}: {}}}\n",
                    self.condition(0),
                    self.condition(1),
                    self.statement(0),
                    self.block(depth - 1)
                )
            }
            _ => self.repetition(depth - 1),
        }
    }

    fn switch(&mut self, depth: u32) -> String {
        let (mut case, gap) = (self.random.i32(-4..4), self.random.choice([2, 2, 4, 60]).unwrap_or(2));
        let mut text =
            format!("switch ({}) {{\n", self.pick(&["v3", "v3", "v1", "v0 & 15", "(signed char)v2", "g0 % 20"]));
        let only_chooses = self.random.u8(..4) == 0;
        for _ in 0..self.random.usize(1..10) {
            case += self.random.i32(1..gap);
            text += &format!("case {case}: ");
            text += &match self.random.u8(..6) {
                _ if only_chooses => format!("v3 = {}; break;\n", self.constant()),
                0 => ";".into(),
                1 | 2 => format!("v3 = {}; break;\n", self.random.i32(..).rem_euclid(8)),
                3 => self.statement(0),
                _ => self.statement(depth / 2) + "break;\n",
            };
        }
        format!("{text}{}}}\n", self.pick(&["", "default: v3 = 1;"]))
    }

    fn repetition(&mut self, depth: u32) -> String {
        let limit = if self.counters.is_empty() { 24 } else { 6 };
        let bound = match self.random.bool() {
            true => self.random.u32(..=limit).to_string(),
            false => format!("({} & {})", self.expression(1), if limit > 6 { 15 } else { 3 }),
        };
        let (counter, kind, start) = (self.name("i"), self.pick(&TYPES), self.pick(&["0", "0", "1", "v1 & 3"]));
        let head = self.pick(&[
            "for (# = START; # < END; #++)",
            "for (# = START; # < END; #++)",
            "for (# = START; # <= END; #++)",
            "for (# = START; # < END; # += 2)",
            "for (# = 0; # != END; #++)",
            "for (# = END; # > 0; #--)",
            "for (# = END; #--;)",
            "for (# = START; # < END; # += 3)",
            "for (# = END + 4; # > 3; # -= 4)",
            "for (# = 0; # < END; #++, *walker++ += 2)",
            "for (# = 0; #++ < END;)",
            "for (# = 0; # < END && v1 != 5; #++)",
        ]);
        let head = head.replace('#', &counter).replace("START", start).replace("END", &format!("{counter}_end"));
        self.counters.push(counter.clone());
        let simple = self.pick(&[
            "v2 += numbers[#];",
            "bytes[#] = shorts[# + 1];",
            "g1 ^= *walker++;",
            "others[# * step] = v0;",
        ]);
        let body = if self.random.u8(..3) == 0 { simple.replace('#', &counter) } else { self.block(depth) };
        self.counters.pop();
        let after = self.pick(&["", "", "v4 += #;"]).replace('#', &counter);
        format!("{{ {kind} {counter}, {counter}_end = {bound}; int *walker = others;\n{head} {body}{after} }}\n")
    }
}
