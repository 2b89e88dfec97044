//! The instructions that small CPUs most often lack, written in the manner of the CPU at hand.

use isacc_bits::{Binary, Resize, Width};
use isacc_cpu::{Cpu, ExpressionKind, OperandKind, Place, RegisterFileId, SyntaxPiece};
use itertools::Itertools;

use super::encode::{Hole, Sketch};
use crate::facts::{Spot, Variant};

/// The widest numbers in an access and in a comparison.
const OFFSET_BITS: Width = 12;
const COMPARED_BITS: Width = 10;

/// How a CPU names its operands, and what its simplest instructions cost.
pub struct Style<'a> {
    cpu: &'a Cpu,
    variants: &'a [Variant],
    /// `None` if operands lie in memory.
    file: Option<RegisterFileId>,
    accumulator: Option<&'a str>,
    has_three_operands: bool,
    /// What the syntax puts before a number.
    pub mark: String,
    /// In cycles; for a branch, with its delay slots.
    add: u32,
    load: u32,
    store: u32,
    branch: (u32, u32),
}

/// A mnemonic, its operands and its effect. In these, `d` is the result, `s` and `t` are registers, `i` is
/// a number and `to` a label. `a` is the first of two sources: `s`, or the result if there is no room for that.
type Row = (String, &'static str, String);

const THREE: &str = "{d}, {a}, {t}";
const WITH_OFFSET: (&str, &str) = ("{d}, [{s} + {i}]", "{s} + {i}");
const WITH_INDEX: (&str, &str) = ("{d}, [{s} + {t}]", "{s} + {t}");

fn rows<const N: usize>(operands: &'static str, list: [(&str, &str); N]) -> Vec<Row> {
    list.map(|(mnemonic, effect)| (mnemonic.to_owned(), operands, effect.to_owned())).into()
}

/// The file of words that the ABI uses, or else the one that instructions name most.
fn general_file(cpu: &Cpu, variants: &[Variant]) -> Option<RegisterFileId> {
    let is_word = |file: &RegisterFileId| {
        cpu.files[*file].members.first().is_some_and(|one| cpu.registers[one.register].width == cpu.word)
    };
    let uses = variants.iter().flat_map(Variant::register_operands).map(|(_, file)| file).filter(is_word).counts();
    let own = cpu.abi.as_ref().map(|abi| abi.file).filter(|file| uses.contains_key(file));
    own.or(uses.into_iter().max_by_key(|&(file, count)| (count, file)).map(|(file, _)| file))
}

/// The character before an instruction's first number.
fn before_number(variant: &Variant) -> Option<char> {
    variant.rule.syntax.windows(2).find_map(|pair| match pair {
        [SyntaxPiece::Text(text), SyntaxPiece::Operand(operand)]
            if matches!(variant.rule.operands[*operand].kind, OperandKind::Sized(_)) =>
        {
            text.chars().last()
        }
        _ => None,
    })
}

impl<'a> Style<'a> {
    pub fn new(cpu: &'a Cpu, variants: &'a [Variant]) -> Style<'a> {
        let file = general_file(cpu, variants);
        let adders = variants.iter().filter(|one| one.is_straight() && one.computes(Binary::Add)).collect_vec();
        let count = |variant: &&Variant| variant.register_operands().count();
        let most = adders.iter().filter(|one| !one.uses_memory()).map(count).max().unwrap_or(0);
        let written = adders.iter().flat_map(|adder| &adder.writes).find_map(|spot| match *spot {
            Spot::Register(register) if cpu.registers[register].width == cpu.word => {
                Some(cpu.registers[register].name.as_str())
            }
            _ => None,
        });
        let accumulator = written.filter(|_| most < 2);
        let cheapest = |test: &dyn Fn(&Variant) -> bool| {
            variants.iter().filter(|one| test(one)).map(|one| (one.rule.cycles, one.rule.delay)).min()
        };
        let in_data =
            |spots: &[Spot]| spots.iter().any(|spot| matches!(*spot, Spot::Memory(memory, _) if memory == cpu.data));
        let add = adders.iter().min_by_key(|one| (one.uses_memory(), one.rule.cycles)).map_or(1, |one| one.rule.cycles);
        let [load, store] = [cheapest(&|one| in_data(&one.reads)), cheapest(&|one| in_data(&one.writes))]
            .map(|cost| cost.map_or(add, |cost| cost.0));
        let branch = cheapest(&|one| one.target.is_some() && !one.reads.is_empty()).unwrap_or((add, 0));
        let mark = adders.iter().find_map(|adder| before_number(adder)).filter(|&mark| "#$".contains(mark));
        let mark = String::from_iter(mark);
        Style { cpu, variants, file, accumulator, has_three_operands: most >= 3, mark, add, load, store, branch }
    }

    /// A mnemonic like this one that the CPU does not have.
    pub fn unused(&self, mnemonic: &str) -> String {
        let spellings =
            self.cpu.spellings.iter().map(|&spelling| SyntaxPiece::mnemonic(self.cpu.syntax_of(spelling).0));
        let is_free = |name: &String| spellings.clone().all(|known| !known.eq_ignore_ascii_case(name));
        [mnemonic.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{mnemonic}{number}")))
            .find(is_free)
            .unwrap_or_default()
    }

    /// An operand's name, kept from hiding what an effect names.
    pub fn operand_name(&self, name: &str) -> String {
        let is_taken = self.accumulator == Some(name) || self.cpu.memories.values().any(|memory| memory.name == name);
        if is_taken { format!("{name}_") } else { name.into() }
    }

    fn sketch(&self, (mnemonic, operands, mut effect): Row, cycles: (u32, u32), number: Hole) -> Sketch {
        let (mut syntax, mut holes, word) = (operands.to_owned(), Vec::new(), self.cpu.word);
        let first = if self.has_three_operands { "{s}" } else { "{d}" };
        (syntax, effect) = (syntax.replace("{a}", first).replace("{d}, {d}", "{d}"), effect.replace("{a}", first));
        if let Some(accumulator) = self.accumulator {
            (syntax, effect) = (syntax.replace("{d}, ", ""), effect.replace("{d}", accumulator));
        }
        let in_memory = Hole::Number { is_signed: false, least: 6, most: 8 };
        let target = Hole::Target { least: 6, most: 10 };
        let register = self.file.map_or(in_memory, Hole::Register);
        for (letter, hole) in [("d", register), ("s", register), ("t", register), ("i", number), ("to", target)] {
            let (placeholder, name) = (format!("{{{letter}}}"), self.operand_name(letter));
            if syntax.contains(&placeholder) {
                let is_cell = self.file.is_none() && "dst".contains(letter);
                let meaning =
                    if is_cell { format!("{}[{name}, {word}]", self.cpu.data_memory().name) } else { name.clone() };
                let mark = if letter == "i" { &self.mark[..] } else { "" };
                (syntax, effect) = (
                    syntax.replace(&placeholder, &format!("{mark}{{{name}}}")),
                    effect.replace(&placeholder, &meaning),
                );
                holes.push((name, hole));
            }
        }
        Sketch { mnemonic: self.unused(&mnemonic), syntax, holes, cycles: cycles.0, delay: cycles.1, effect }
    }

    fn sketches(&self, rows: Vec<Row>, cycles: (u32, u32), number: Hole) -> Vec<Sketch> {
        rows.into_iter().map(|row| self.sketch(row, cycles, number)).collect()
    }

    /// Signed, and as wide as there is room for up to this.
    fn small_number(&self, most: Width) -> Hole {
        Hole::Number { is_signed: true, least: 4, most: most.min(self.cpu.word) }
    }

    fn costing(&self, rows: Vec<Row>, cycles: u32) -> Vec<Sketch> {
        self.sketches(rows, (cycles, 0), self.small_number(OFFSET_BITS))
    }

    fn has(&self, test: impl Fn(&ExpressionKind) -> bool) -> bool {
        self.variants.iter().any(|variant| variant.has(&test))
    }

    /// Whether some instruction applies one of these to two values that are not constants.
    fn applies(&self, operations: &[Binary]) -> bool {
        let is_wanted = |kind: &ExpressionKind| {
            matches!(kind, ExpressionKind::Binary(operation, sides) if operations.contains(operation)
                && sides.iter().all(|side| side.any(&mut |part| matches!(part.kind, ExpressionKind::Read(_)))))
        };
        self.has(is_wanted)
    }

    /// The sizes of access, each with a suffix for its mnemonics.
    fn sizes(&self) -> Vec<(String, Width)> {
        let (unit, word) = (self.cpu.data_memory().unit, self.cpu.word);
        let narrow = (0..3).map(|power| unit << power).filter(|&width| width < word);
        [(String::new(), word)].into_iter().chain(narrow.map(|width| (width.to_string(), width))).collect()
    }

    fn accesses(&self, letter: &str, (operands, address): (&'static str, &str)) -> Vec<Sketch> {
        let (memory, word) = (&self.cpu.data_memory().name, self.cpu.word);
        let pair = |(suffix, width): (String, Width)| {
            let cell = format!("{memory}[{address}, {width}]");
            let (loaded, stored) = if width == word {
                (cell.clone(), "{d}".into())
            } else {
                (format!("zext({cell})"), format!("{{d}}[{}:0]", width - 1))
            };
            (
                (format!("load{letter}{suffix}"), operands, format!("{{d}} = {loaded}")),
                (format!("store{letter}{suffix}"), operands, format!("{cell} = {stored}")),
            )
        };
        let (loads, stores) = self.sizes().into_iter().map(pair).unzip();
        [self.costing(loads, self.load), self.costing(stores, self.store)].concat()
    }

    fn branches(&self, suffix: &str, operands: &'static str, right: &str) -> Vec<Sketch> {
        let tests = [("eq", "=="), ("ne", "!="), ("lt", "<"), ("ge", ">="), ("ltu", "<"), ("geu", ">=")];
        let row = |(name, symbol): (&str, &str)| {
            let test = if matches!(name, "lt" | "ge") {
                format!("signed({{d}}) {symbol} signed({right})")
            } else {
                format!("{{d}} {symbol} {right}")
            };
            (format!("if{name}{suffix}"), operands, format!("if {test} {{ pc = {{to}} }}"))
        };
        self.sketches(tests.map(row).into(), self.branch, self.small_number(COMPARED_BITS))
    }

    fn multiply(&self) -> Option<Vec<Sketch>> {
        let row = rows(THREE, [("multiply", "{d} = {a} * {t}")]);
        (!self.applies(&[Binary::Multiply])).then(|| self.costing(row, self.add + 2))
    }

    fn wide_multiply(&self) -> Option<Vec<Sketch>> {
        let word = self.cpu.word;
        if self.has(|kind| matches!(kind, ExpressionKind::Binary(Binary::Multiply, sides) if sides[0].width > word)) {
            return None;
        }
        let upper = format!("{{d}} = (zext({{a}}, {0}) * zext({{t}}, {0}))[{1}:{word}]", 2 * word, 2 * word - 1);
        let upper = self.costing(rows(THREE, [("multiply_high", &upper)]), self.add + 2);
        Some([self.multiply().unwrap_or_default(), upper].concat())
    }

    fn divide(&self) -> Option<Vec<Sketch>> {
        let list = [
            ("divide", "{d} = signed({a}) / signed({t})"),
            ("divide_unsigned", "{d} = {a} / {t}"),
            ("remainder", "{d} = signed({a}) % signed({t})"),
            ("remainder_unsigned", "{d} = {a} % {t}"),
        ];
        let is_lacking = !self.applies(&[Binary::DivideSigned, Binary::DivideUnsigned]);
        is_lacking.then(|| self.costing(rows(THREE, list), self.add + self.cpu.word))
    }

    fn shifts(&self) -> Option<Vec<Sketch>> {
        let bits = (self.cpu.word - 1).max(1).ilog2() + 1;
        let shifts = |operands, suffix: &str, count: &str| {
            let kinds = [("shift_left", "{a} <<"), ("shift_right", "{a} >>"), ("shift_signed", "signed({a}) >>")];
            let rows =
                kinds.map(|(name, shift)| (format!("{name}{suffix}"), operands, format!("{{d}} = {shift} {count}")));
            self.sketches(rows.into(), (self.add, 0), Hole::Number { is_signed: false, least: bits, most: bits })
        };
        let is_lacking = !self.applies(&[Binary::ShiftLeft]);
        is_lacking.then(|| [shifts(THREE, "", "{t}"), shifts("{d}, {a}, {i}", "_by", "{i}")].concat())
    }

    /// Whether some load adds a number to a register.
    fn has_offsets(&self) -> bool {
        self.accumulator.is_none()
            && self.variants.iter().any(|variant| {
                variant.has(is_load)
                    && variant.number_operands().next().is_some()
                    && variant.computes(Binary::Add)
                    && variant.reads.iter().filter(|spot| !matches!(spot, Spot::Memory(..))).count() == 1
                    && variant.writes.len() == 1
            })
    }

    fn signed_loads(&self) -> Option<Vec<Sketch>> {
        if self.has(|kind| matches!(kind, ExpressionKind::Resize(Resize::SignExtend, inner) if is_load(&inner.kind))) {
            return None;
        }
        let memory = &self.cpu.data_memory().name;
        let (operands, address) = if self.has_offsets() { WITH_OFFSET } else { ("{d}, [{s}]", "{s}") };
        let row = |(suffix, width): (String, Width)| {
            (format!("load_signed{suffix}"), operands, format!("{{d}} = sext({memory}[{address}, {width}])"))
        };
        Some(self.costing(self.sizes().into_iter().skip(1).map(row).collect(), self.load))
    }

    fn conditions(&self) -> Vec<Sketch> {
        let list = [
            ("less", "{d} = zext(signed({a}) < signed({t}))"),
            ("below", "{d} = zext({a} < {t})"),
            ("equal", "{d} = zext({a} == {t})"),
        ];
        self.costing(rows(THREE, list), self.add)
    }

    /// Each candidate's title and instructions. What the CPU plainly has already is left out.
    pub fn candidates(&self) -> impl Iterator<Item = (&'static str, Vec<Sketch>)> {
        let all = [
            ("multiply", self.multiply()),
            ("multiply with its upper half", self.wide_multiply()),
            ("divide and remainder", self.divide()),
            ("barrel shifts", self.shifts()),
            ("base-plus-offset addressing", (!self.has_offsets()).then(|| self.accesses("_at", WITH_OFFSET))),
            ("base-plus-index addressing", Some(self.accesses("_indexed", WITH_INDEX))),
            ("compare with an immediate and branch", Some(self.branches("i", "{d}, {i}, {to}", "{i}"))),
            ("compare and branch", Some(self.branches("", "{d}, {t}, {to}", "{t}"))),
            ("sign-extending loads", self.signed_loads()),
            ("set on a condition", Some(self.conditions())),
        ];
        all.into_iter().filter_map(|(title, sketches)| Some((title, sketches.filter(|list| !list.is_empty())?)))
    }
}

fn is_load(kind: &ExpressionKind) -> bool {
    matches!(kind, ExpressionKind::Read(Place::Memory(..)))
}
