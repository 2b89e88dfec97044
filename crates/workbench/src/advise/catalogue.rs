//! The instructions that small CPUs most often lack, written in the manner of the CPU at hand.

use isacc_bits::{Binary, Resize, Width};
use isacc_cpu::{Cpu, ExpressionKind, OperandKind, Place, RegisterFileId, SyntaxPiece};
use itertools::Itertools;

use super::encode::{Hole, Sketch};
use crate::facts::{self, Spot, Variant};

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
    add: u32,
    load: u32,
    store: u32,
    branch: (u32, u32),
}

/// A mnemonic, its operands and its effect. In these, `d` is the result, `s` and `t` are registers, `i` is
/// a number and `to` a label. `a` is the first of two sources: `s`, or the result if there is no room for that.
type Row = (String, &'static str, String);

fn rows<const N: usize>(operands: &'static str, list: [(&str, &str); N]) -> Vec<Row> {
    list.map(|(mnemonic, effect)| (mnemonic.to_owned(), operands, effect.to_owned())).into()
}

impl<'a> Style<'a> {
    pub fn new(cpu: &'a Cpu, variants: &'a [Variant]) -> Style<'a> {
        let is_word = |file: &RegisterFileId| {
            cpu.files[*file].members.first().is_some_and(|one| cpu.registers[one.register].width == cpu.word)
        };
        let files =
            variants.iter().flat_map(Variant::register_operands).map(|operand| operand.1).filter(is_word).counts();
        let own = cpu.abi.as_ref().map(|abi| abi.file).filter(|file| files.contains_key(file));
        let file = own.or(files.into_iter().max_by_key(|&(file, count)| (count, file)).map(|(file, _)| file));
        let adders = variants.iter().filter(|one| one.is_straight() && one.computes(Binary::Add)).collect_vec();
        let count = |variant: &&Variant| variant.register_operands().count();
        let most = adders.iter().filter(|one| !one.uses_memory()).map(count).max().unwrap_or(0);
        let written = adders.iter().flat_map(|adder| &adder.writes).filter_map(|spot| match *spot {
            Spot::Register(register) if cpu.registers[register].width == cpu.word => {
                Some(cpu.registers[register].name.as_str())
            }
            _ => None,
        });
        let accumulator = written.into_iter().next().filter(|_| most < 2);
        let cheapest = |test: &dyn Fn(&Variant) -> bool| {
            variants.iter().filter(|one| test(one)).map(|one| (one.rule.cycles, one.rule.delay)).min()
        };
        let in_data =
            |spots: &[Spot]| spots.iter().any(|spot| matches!(*spot, Spot::Memory(memory, _) if memory == cpu.data));
        let add = adders.iter().min_by_key(|one| (one.uses_memory(), one.rule.cycles)).map_or(1, |one| one.rule.cycles);
        let [load, store] = [cheapest(&|one| in_data(&one.reads)), cheapest(&|one| in_data(&one.writes))]
            .map(|cost| cost.map_or(add, |cost| cost.0));
        let branch = cheapest(&|one| one.target.is_some() && !one.reads.is_empty()).unwrap_or((add, 0));
        let before_numbers = adders.iter().flat_map(|adder| {
            adder.rule.syntax.windows(2).filter_map(|pair| match pair {
                [SyntaxPiece::Text(text), SyntaxPiece::Operand(operand)]
                    if matches!(adder.rule.operands[*operand].kind, OperandKind::Sized(_)) =>
                {
                    text.chars().last()
                }
                _ => None,
            })
        });
        let mark = before_numbers.take(1).filter(|mark| "#$".contains(*mark)).collect();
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

    /// Whether some instruction applies one of these to two values that are not constants.
    fn has(&self, operations: &[Binary]) -> bool {
        let is_wanted = |kind: &ExpressionKind| {
            matches!(kind, ExpressionKind::Binary(operation, sides) if operations.contains(operation)
                && sides.iter().all(|side| side.any(&mut |part| matches!(part.kind, ExpressionKind::Read(_)))))
        };
        self.variants.iter().any(|variant| variant.has(is_wanted))
    }

    /// The sizes of access, each with a suffix for its mnemonics.
    fn sizes(&self) -> Vec<(String, Width)> {
        let (unit, word) = (self.cpu.data_memory().unit, self.cpu.word);
        let narrow = (0..3).map(|power| unit << power).filter(|&width| width < word);
        [(String::new(), word)].into_iter().chain(narrow.map(|width| (width.to_string(), width))).collect()
    }

    fn accesses(&self, letter: &str, operands: &'static str, address: &str) -> [Vec<Row>; 2] {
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
        [loads, stores]
    }

    fn branches(&self, suffix: &str, operands: &'static str, right: &str) -> Vec<Row> {
        let tests = [("eq", "=="), ("ne", "!="), ("lt", "<"), ("ge", ">="), ("ltu", "<"), ("geu", ">=")];
        let row = |(name, symbol): (&str, &str)| {
            let test = if matches!(name, "lt" | "ge") {
                format!("signed({{d}}) {symbol} signed({right})")
            } else {
                format!("{{d}} {symbol} {right}")
            };
            (format!("if{name}{suffix}"), operands, format!("if {test} {{ pc = {{to}} }}"))
        };
        tests.map(row).into()
    }

    /// Each candidate's title and instructions. What the CPU plainly has already is left out.
    pub fn candidates(&self) -> Vec<(&'static str, Vec<Sketch>)> {
        let (word, memory) = (self.cpu.word, &self.cpu.data_memory().name);
        let (small, count) =
            (Hole::Number { is_signed: true, least: 4, most: word.min(12) }, (word - 1).max(1).ilog2() + 1);
        let count = Hole::Number { is_signed: false, least: count, most: count };
        let with = |rows: Vec<Row>, cycles: (u32, u32), number| {
            rows.into_iter().map(|row| self.sketch(row, cycles, number)).collect_vec()
        };
        let costing = |rows: Vec<Row>, cycles: u32| with(rows, (cycles, 0), small);
        let accesses =
            |[loads, stores]: [Vec<Row>; 2]| [costing(loads, self.load), costing(stores, self.store)].concat();
        let (three, by_number) = ("{d}, {a}, {t}", "{d}, {a}, {i}");

        let upper = format!("{{d}} = (zext({{a}}, {0}) * zext({{t}}, {0}))[{1}:{word}]", 2 * word, 2 * word - 1);
        let multiply = costing(rows(three, [("multiply", "{d} = {a} * {t}")]), self.add + 2);
        let multiplies = self.has(&[Binary::Multiply]);
        let widening = [
            if multiplies { Vec::new() } else { multiply.clone() },
            costing(rows(three, [("multiply_high", &upper)]), self.add + 2),
        ];
        let divide = [
            ("divide", "{d} = signed({a}) / signed({t})"),
            ("divide_unsigned", "{d} = {a} / {t}"),
            ("remainder", "{d} = signed({a}) % signed({t})"),
            ("remainder_unsigned", "{d} = {a} % {t}"),
        ];
        let shifts = |operands, suffix: &str, count: &str| {
            let kinds = [("shift_left", "{a} <<"), ("shift_right", "{a} >>"), ("shift_signed", "signed({a}) >>")];
            kinds
                .map(|(name, shift)| (format!("{name}{suffix}"), operands, format!("{{d}} = {shift} {count}")))
                .to_vec()
        };
        let shifts =
            [costing(shifts(three, "", "{t}"), self.add), with(shifts(by_number, "_by", "{i}"), (self.add, 0), count)];
        let has_offsets = self.variants.iter().any(|variant| {
            variant.has(|kind| matches!(kind, ExpressionKind::Read(Place::Memory(..))))
                && variant.number_operands().next().is_some()
                && variant.computes(Binary::Add)
                && variant.reads.iter().filter(|spot| !matches!(spot, Spot::Memory(..))).count() == 1
                && variant.writes.len() == 1
                && self.accumulator.is_none()
        });
        let (operands, address) = if has_offsets { ("{d}, [{s} + {i}]", "{s} + {i}") } else { ("{d}, [{s}]", "{s}") };
        let signed_load = |(suffix, width): (String, Width)| {
            (format!("load_signed{suffix}"), operands, format!("{{d}} = sext({memory}[{address}, {width}])"))
        };
        let extends = |kind: &ExpressionKind| matches!(kind, ExpressionKind::Resize(Resize::SignExtend, inner) if matches!(inner.kind, ExpressionKind::Read(Place::Memory(..))));
        let conditions = [
            ("less", "{d} = zext(signed({a}) < signed({t}))"),
            ("below", "{d} = zext({a} < {t})"),
            ("equal", "{d} = zext({a} == {t})"),
        ];
        let has_wide_product = self.variants.iter().any(|one| {
            one.has(|kind| matches!(kind, ExpressionKind::Binary(Binary::Multiply, sides) if sides[0].width > word))
        });
        let all = [
            ("multiply", multiplies, multiply),
            ("multiply with its upper half", has_wide_product, widening.concat()),
            (
                "divide and remainder",
                self.has(&[Binary::DivideSigned, Binary::DivideUnsigned]),
                costing(rows(three, divide), self.add + word),
            ),
            ("barrel shifts", self.has(&[Binary::ShiftLeft]), shifts.concat()),
            (
                "base-plus-offset addressing",
                has_offsets,
                accesses(self.accesses("_at", "{d}, [{s} + {i}]", "{s} + {i}")),
            ),
            ("base-plus-index addressing", false, accesses(self.accesses("_indexed", "{d}, [{s} + {t}]", "{s} + {t}"))),
            (
                "compare with an immediate and branch",
                false,
                with(
                    self.branches("i", "{d}, {i}, {to}", "{i}"),
                    self.branch,
                    Hole::Number { is_signed: true, least: 4, most: 10.min(word) },
                ),
            ),
            ("compare and branch", false, with(self.branches("", "{d}, {t}, {to}", "{t}"), self.branch, small)),
            (
                "sign-extending loads",
                self.variants.iter().any(|one| one.has(extends)),
                costing(self.sizes().into_iter().skip(1).map(signed_load).collect(), self.load),
            ),
            ("set on a condition", false, costing(rows(three, conditions), self.add)),
        ];
        all.into_iter()
            .filter(|(_, is_there, sketches)| !is_there && !sketches.is_empty())
            .map(|(title, _, sketches)| (title, sketches))
            .collect()
    }

    pub fn alignment(&self) -> u64 {
        facts::code_alignment(self.cpu, self.variants)
    }
}
