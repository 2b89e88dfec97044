//! Invents a CPU from a seed, and writes its description.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    ThreeAddress,
    TwoAddress,
    Accumulator,
}

#[derive(Clone, Copy, PartialEq)]
enum Conditions {
    CompareAndBranch,
    /// Branches test one register for zero or for its sign.
    TestAndBranch,
    Skip,
    Flags,
}

struct Design {
    random: Rng,
    text: String,
    word: u32,
    unit: u32,
    address: u32,
    code_unit: u32,
    endian: &'static str,
    registers: u32,
    style: Style,
    conditions: Conditions,
    /// Even moves and loads set the flags.
    restless_flags: bool,
    opcodes: Vec<u32>,
}

pub fn description(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let word = pick(&mut random, &[8, 16, 16, 24, 32]);
    let unit = if random.bool() { 8 } else { word };
    let is_split = word <= 16 || random.bool();
    let mut opcodes = Vec::from_iter(0..128);
    random.shuffle(&mut opcodes);
    let mut design = Design {
        text: String::new(),
        endian: pick(&mut random, &["little", "big"]),
        word,
        unit,
        address: word.max(16),
        code_unit: if is_split { pick(&mut random, &[16, 18, 24, 32, 40]) } else { unit },
        registers: pick(&mut random, if word == 8 { &[12, 16, 32] } else { &[5, 6, 8, 16, 32, 256] }),
        style: pick(&mut random, &[Style::ThreeAddress, Style::TwoAddress, Style::Accumulator]),
        // A stack pointer of two words needs a carry.
        conditions: if word == 8 {
            Conditions::Flags
        } else {
            pick(
                &mut random,
                &[Conditions::CompareAndBranch, Conditions::TestAndBranch, Conditions::Skip, Conditions::Flags],
            )
        },
        restless_flags: random.bool(),
        opcodes,
        random,
    };
    design.state(is_split);
    design.moves();
    design.arithmetic();
    design.memory();
    design.branches();
    design.calls();
    design.text
}

fn pick<Choice: Copy>(random: &mut Rng, choices: &[Choice]) -> Choice {
    choices[random.usize(..choices.len())]
}

impl Design {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn often(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    /// Operands are `NAME:TYPE`. Their fields come in any order.
    fn instruction(&mut self, operands: &str, effect: &str) {
        let opcode = self.opcodes.pop().unwrap();
        let (mut syntax, mut fields, mut width) = (Vec::new(), Vec::new(), 7);
        for (name, kind) in operands.split_whitespace().map(|operand| operand.split_once(':').unwrap()) {
            let bits = if kind == "gpr" { (self.registers - 1).ilog2() + 1 } else { kind[1..].parse().unwrap() };
            let (kind, field) = match &kind[..1] {
                "r" => ("address", format!("({name} - pc):s{bits}")),
                "a" => ("address", format!("{name}:u{bits}")),
                _ => (kind, name.to_owned()),
            };
            syntax.push(format!("{{{name}: {kind}}}"));
            fields.push(field);
            width += bits;
        }
        fields.extend((width % self.code_unit != 0).then(|| format!("_:{}", self.code_unit - width % self.code_unit)));
        self.random.shuffle(&mut fields);
        // The opcode must be in the first unit in memory.
        fields.insert(if self.endian == "big" { 0 } else { fields.len() }, format!("{opcode}:7"));
        let (syntax, fields, cycles) = (syntax.join(", "), fields.join(" "), self.random.u32(1..4));
        self.line(format!("instruction \"op{opcode} {syntax}\" = {fields} cycles {cycles} {{ {effect} }}"));
    }

    fn state(&mut self, is_split: bool) {
        let Design { word, unit, address, code_unit, endian, .. } = *self;
        let aligned = pick(&mut self.random, &["", "; aligned"]);
        self.line(format!("cpu invented {{ word {word}; endian {endian} }}"));
        self.line(format!(
            "memory ram {{ unit {unit}; address {address}{} }}",
            if word == 24 || word == 8 { "" } else { aligned }
        ));
        if is_split {
            self.line(format!("memory rom {{ unit {code_unit}; address {address}; holds code }}"));
        }
        let zero = if self.registers > 6 && self.random.bool() { "{ zero r0 }" } else { "" };
        self.line(format!("registers gpr: {word} = r0..r{} {zero}", self.registers - 1));
        self.line(format!("register acc: {word}\nflags z, n, c, v"));
        let flags = if self.conditions == Conditions::Flags {
            format!("; z = d == 0; n = d[{}]", word - 1)
        } else {
            String::new()
        };
        self.line(format!("function set(d, value) {{ d = value{flags} }}"));
        self.line(format!(
            "function put(d, value) {{ {} }}",
            if self.restless_flags { "set(d, value)" } else { "d = value" }
        ));
    }

    fn immediate(&mut self) -> String {
        let width = pick(&mut self.random, &[5, 6, 8, 12, 16, 32]).min(self.word);
        format!("{}{width}", pick(&mut self.random, &["s", "u"]))
    }

    /// The operand that a result goes to, if any, and its name.
    fn destination(&self) -> (&'static str, &'static str) {
        if self.style == Style::Accumulator { ("", "acc") } else { ("d:gpr", "d") }
    }

    fn moves(&mut self) {
        let ((operand, to), immediate) = (self.destination(), self.immediate());
        self.instruction(&format!("{operand} s:gpr"), &format!("put({to}, s)"));
        self.instruction(&format!("{operand} i:{immediate}"), &format!("put({to}, i)"));
        if self.style == Style::Accumulator {
            self.instruction("d:gpr", "d = acc");
        }
    }

    /// `effect` is written on `D`, `A` and, unless it is unary, `B`.
    fn operation(&mut self, effect: &str, immediates: u32) {
        let (operands, to, left) = match self.style {
            Style::ThreeAddress => ("d:gpr a:gpr", "d", "a"),
            Style::TwoAddress => ("d:gpr", "d", "d"),
            Style::Accumulator => ("", "acc", "acc"),
        };
        let filled = format!("let x = {left}; {}", effect.replace('D', to).replace('A', "x"));
        if !effect.contains('B') {
            return self.instruction(operands, &filled);
        }
        let kinds = ["gpr".to_owned()].into_iter().chain(self.often(immediates).then(|| self.immediate()));
        for kind in Vec::from_iter(kinds) {
            self.instruction(
                &format!("{operands} b:{kind}"),
                &format!("let y: {} = b; {}", self.word, filled.replace('B', "y")),
            );
        }
    }

    fn arithmetic(&mut self) {
        let (has_flags, is_narrow) = (self.conditions == Conditions::Flags, self.word == 8);
        let (inverted, carry_in) = pick(&mut self.random, &[("", "c"), ("!", "!c")]);
        let sum = |carry_in: &str| {
            format!("let k: 1 = {carry_in}; set(D, A + B + zext(k)); c = carry(A, B, k); v = overflow(A, B, k)")
        };
        let difference = |owed: &str| {
            format!("let k: 1 = {owed}; set(D, A - B - zext(k)); c = {inverted}borrow(A, B, k); v = underflow(A, B, k)")
        };
        let optional = [
            (98, if has_flags { sum("0") } else { "D = A + B".into() }, 85),
            (if has_flags { 95 } else { 70 }, if has_flags { difference("0") } else { "D = A - B".into() }, 40),
            (if is_narrow { 100 } else { 60 * u32::from(has_flags) }, sum("c"), 40),
            (60 * u32::from(has_flags), difference(carry_in), 40),
            (75, "set(D, A & B)".into(), 50),
            (65, "set(D, A | B)".into(), 50),
            (55, "set(D, A ^ B)".into(), 50),
            (20, "set(D, ~(A & B))".into(), 30),
            (20, "set(D, ~(A | B))".into(), 30),
            (50, "set(D, ~A)".into(), 0),
            (25, "D = A * B".into(), 20),
            (15, "D = B == 0 ? 0 : A / B".into(), 0),
            (15, "D = zext(A < B)".into(), 50),
        ];
        for (percent, effect, immediates) in optional {
            if self.often(percent) {
                self.operation(&effect, immediates);
            }
        }
        let count = pick(&mut self.random, &["B", "B", "1", "1", "none"]);
        for shift in ["A <<", "A >>", "signed(A) >>"] {
            if count != "none" && self.often(80) {
                self.operation(&format!("set(D, {shift} {count})"), 70);
            }
        }
    }

    /// The operands that make an address, and its value.
    fn pointer(&self) -> (&'static str, &'static str) {
        if self.word == 8 { ("h:gpr l:gpr", "concat(h, l)") } else { ("p:gpr", "p") }
    }

    fn memory(&mut self) {
        let ((operand, value), (pointer, address)) = (self.destination(), self.pointer());
        let offset = self.often(60).then(|| self.immediate());
        let (offset, added) = offset.map_or((String::new(), ""), |kind| (format!("i:{kind}"), " + i"));
        let narrow = (self.unit < self.word && self.often(75)).then_some(self.unit);
        for width in [self.word].into_iter().chain(narrow) {
            let (operands, cell) = (format!("{operand} {pointer} {offset}"), format!("ram[{address}{added}, {width}]"));
            let extension = pick(&mut self.random, &["zext", "zext", "sext"]);
            self.instruction(&operands, &format!("put({value}, {extension}({cell}, {}))", self.word));
            self.instruction(&operands, &format!("{cell} = {value}[{}:0]", width - 1));
        }
    }

    fn label(&mut self) -> String {
        format!("to:{}", pick(&mut self.random, &["r8", "r12", "a16", "a16"]))
    }

    fn branches(&mut self) {
        let (label, is_accumulator) = (self.label(), self.style == Style::Accumulator);
        let (one, two, left) = if is_accumulator { ("", "b:gpr", "acc") } else { ("a:gpr", "a:gpr b:gpr", "a") };
        let (operands, tests): (_, &[&str]) = match self.conditions {
            Conditions::CompareAndBranch | Conditions::Skip => {
                (two, &["A == b", "A != b", "A < b", "A >= b", "signed(A) < signed(b)", "signed(A) <= signed(b)"])
            }
            Conditions::TestAndBranch => (one, &["A == 0", "A != 0", "signed(A) < 0", "signed(A) >= 0"]),
            Conditions::Flags => ("", &["z", "!z", "c", "!c", "n", "n != v", "n == v && !z"]),
        };
        for test in tests.iter().map(|test| test.replace('A', left)) {
            let is_present = self.often(70);
            match self.conditions {
                _ if !is_present => {}
                Conditions::Skip => self.instruction(operands, &format!("if {test} {{ skip }}")),
                _ => self.instruction(&format!("{operands} {label}"), &format!("if {test} {{ pc = to }}")),
            }
        }
        let ((pointer, address), label) = (self.pointer(), self.label());
        self.instruction(&label, "pc = to");
        self.instruction(pointer, &format!("pc = {address}"));
    }

    fn calls(&mut self) {
        let (last, is_narrow) = (self.registers.min(32) - 1, self.word == 8);
        let (grows_up, is_empty) = (self.often(25), self.often(25));
        let stack = if is_narrow { format!("r{last}:r{}", last - 1) } else { format!("r{last}") };
        let (label, link, size) = (self.label(), last - 1, self.address / self.unit);
        let mut abi = format!(
            "stack {stack} {} {}",
            if grows_up { "up" } else { "down" },
            if is_empty { "empty" } else { "full" }
        );
        match self.random.u32(if is_narrow { 2 } else { 0 }..4) {
            kind @ (0 | 1) => {
                abi += &format!("; link r{link}");
                if kind == 0 {
                    self.instruction(&label, &format!("r{link} = next; pc = to"));
                }
            }
            2 => {
                self.line(format!("memory returns {{ unit {0}; address 12 }}\nregister depth: 12", self.address));
                self.instruction(&label, "returns[depth] = next; depth = depth + 1; pc = to");
                self.instruction("", "depth = depth - 1; pc = returns[depth]");
            }
            _ => {
                let top = if is_narrow { format!("concat(r{last}, r{})", last - 1) } else { format!("r{last}") };
                let (push, pop) = if grows_up { ("+", "-") } else { ("-", "+") };
                let bias = if grows_up == is_empty { 0 } else { self.word / self.unit };
                let cell = format!("ram[top + {bias} - {}, {}]", if grows_up { size } else { 0 }, self.address);
                self.line(format!("function top = {top}"));
                self.instruction(&label, &format!("top = top {push} {size}; {cell} = next; pc = to"));
                self.instruction("", &format!("pc = {cell}; top = top {pop} {size}"));
            }
        }
        // The registers between the arguments and the preserved ones are scratch.
        let arguments =
            self.random.u32(1..=(last - 3).min(6) / if is_narrow { 2 } else { 1 }) * if is_narrow { 2 } else { 1 };
        let preserved = (arguments + 3).max(last / 2)..last - 1;
        if !preserved.is_empty() {
            abi += &format!("; preserved r{}..r{}", preserved.start, preserved.end - 1);
        }
        let options = [
            ["char signed", "char unsigned"],
            ["narrow garbage", "narrow extended"],
            ["overflow whole", "overflow split"],
            ["aggregates 2 copied", "aggregates 1 referenced"],
        ];
        let options = options.map(|choices| pick(&mut self.random, &choices)).join("; ");
        self.line(format!("abi {{ arguments r1..r{arguments}; results r1..r{}; {abi}; {options} }}", arguments.min(2)));
    }
}
