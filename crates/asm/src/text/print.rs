//! A compiler's items as text.

use std::fmt::Write;
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use isacc_bits::{mask, sign_bit};
use isacc_cpu::{
    Arithmetic, Cpu, Formula, Instruction, LinePiece, MemoryId, Operand, OperandId, Operator, Patch, RelocationKind,
    Rule,
};
use isacc_object::{Binding, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::spell::{Speller, displaced, integer_directive, preamble, write_units};
use crate::item::{Argument, Item, Reference};

/// The items as text that assembles to the same program.
pub fn print_items(cpu: &Cpu, items: &[Item]) -> String {
    let mut printer = Printer {
        cpu,
        speller: Speller::new(cpu),
        text: preamble(cpu),
        memory: cpu.code,
        locals: FxHashSet::default(),
        operators: FxHashMap::default(),
        previous: None,
        pairs: 0,
        may_have_literals: false,
    };
    items.iter().for_each(|item| printer.item(item));
    printer.text
}

/// An operand, a formula for it, and the distance back to an instruction with the same symbol.
type Use<'a> = (*const Rule, OperandId, &'a Formula, Option<u64>);

struct Printer<'a> {
    cpu: &'a Cpu,
    speller: Speller,
    text: String,
    memory: MemoryId,
    locals: FxHashSet<&'a str>,
    operators: FxHashMap<Use<'a>, Option<&'a Operator>>,
    previous: Option<Previous<'a>>,
    pairs: u32,
    may_have_literals: bool,
}

/// The instruction just printed, with which a paired operator can name its symbol.
struct Previous<'a> {
    position: usize,
    length: u64,
    reference: &'a Reference,
}

impl<'a> Printer<'a> {
    fn line(&mut self, line: &str) {
        self.text.extend(["\t", line, "\n"]);
    }

    fn item(&mut self, item: &'a Item) {
        let previous = self.previous.take();
        if matches!(item, Item::Section { .. } | Item::End(_)) && std::mem::take(&mut self.may_have_literals) {
            self.line(".ltorg");
        }
        match item {
            Item::Section { name, kind } => {
                self.memory = kind.memory(self.cpu);
                self.line(&self.speller.section(name, *kind));
            }
            Item::Align(alignment) => self.line(&format!(".balign {alignment}")),
            Item::Declare { name, binding, kind } => self.declare(name, *binding, *kind),
            Item::Label(name) => self.text.extend([&self.speller.name(name), ":\n"]),
            Item::End(name) => self.line(&format!(".size {0}, .-{0}", self.speller.name(name))),
            Item::Alias { name, target } => {
                self.line(&format!(".set {}, {}", self.speller.name(name), self.speller.name(target)))
            }
            Item::Common { name, size, alignment } => {
                if self.locals.contains(&**name) {
                    self.line(&format!(".local {}", self.speller.name(name)));
                }
                self.line(&format!(".comm {}, {size}, {alignment}", self.speller.name(name)));
            }
            Item::Instruction { rule, arguments, .. } => self.instruction(rule, arguments, previous.as_ref()),
            Item::Units(units) => {
                write_units(&units.iter().map(|&unit| unit.into()).collect::<Vec<_>>(), &mut self.text)
            }
            Item::Zeros(0) | Item::Variables { .. } => {}
            Item::Zeros(count) => self.line(&format!(".zero {count}")),
            Item::Value { width, value } => {
                let directive = integer_directive(width.div_ceil(self.cpu.memories[self.memory].unit).into());
                self.line(&match value {
                    Argument::Number(number) => format!("{directive} {number}"),
                    Argument::Reference(reference) => format!("{directive} {}", self.plain(reference)),
                });
            }
            Item::Text { text, .. } => {
                self.line(text);
                self.may_have_literals = has_literals(self.cpu);
            }
        }
    }

    fn declare(&mut self, name: &'a str, binding: Binding, kind: SymbolKind) {
        let (spelt, sigil) = (self.speller.name(name), self.speller.sigil);
        match binding {
            Binding::Local => self.locals.extend([name]),
            Binding::Global => self.line(&format!(".globl {spelt}")),
            Binding::Weak => self.line(&format!(".weak {spelt}")),
        }
        match kind {
            SymbolKind::Function => self.line(&format!(".type {spelt}, {sigil}function")),
            SymbolKind::Data => self.line(&format!(".type {spelt}, {sigil}object")),
            _ => {}
        }
    }

    fn instruction(&mut self, rule: &'a Arc<Rule>, arguments: &'a [Argument], previous: Option<&Previous>) {
        let number = |argument: &Argument| if let Argument::Number(number) = argument { (*number).into() } else { 0 };
        let instruction = Instruction { rule: rule.clone(), arguments: arguments.iter().map(number).collect() };
        let (cpu, mut last) = (self.cpu, None);
        let line = cpu.print(&instruction, |id, _| {
            let Argument::Reference(reference) = &arguments[id.index()] else { return None };
            last = Some(reference);
            Some(self.operand(rule, id, reference, previous))
        });
        self.previous =
            last.map(|reference| Previous { position: self.text.len(), length: cpu.length(rule), reference });
        self.line(&line);
    }

    fn operand(
        &mut self,
        rule: &'a Rule,
        id: OperandId,
        reference: &'a Reference,
        previous: Option<&Previous>,
    ) -> String {
        let Some(formula) = &reference.formula else { return self.address(reference) };
        let is_same = |other: &Reference| (&other.symbol, other.addend) == (&reference.symbol, reference.addend);
        let is_relative = |other: &Reference| other.formula.as_ref().is_some_and(|formula| formula.uses_pc());
        let previous = previous.filter(|previous| is_same(previous.reference) && is_relative(previous.reference));
        let (cpu, distance) = (self.cpu, previous.map(|previous| previous.length));
        let operator = self.operators.entry((rule, id, formula, distance));
        match (*operator.or_insert_with(|| equivalent_operator(cpu, rule, id, formula, distance)), previous) {
            (Some(operator), Some(previous)) if operator.paired => {
                self.pairs += 1;
                self.text.insert_str(previous.position, &format!(".Lpair.{}:\n", self.pairs));
                format!("{}(.Lpair.{})", operator.name, self.pairs)
            }
            (Some(operator), _) if !operator.is_suffix => format!("{}({})", operator.name, self.address(reference)),
            // A suffix applies to the symbol alone.
            (Some(operator), _) if reference.addend == 0 => self.address(reference) + &operator.name,
            _ => self.plain(reference),
        }
    }

    fn address(&self, reference: &Reference) -> String {
        displaced(&self.speller.name(&reference.symbol), reference.addend.into())
    }

    fn plain(&self, reference: &Reference) -> String {
        let address = self.address(reference);
        let Some(formula) = &reference.formula else { return address };
        let mut text = String::new();
        let variable = if reference.addend == 0 { address } else { format!("({address})") };
        write_formula(formula, &|_| &variable, &mut text);
        text
    }
}

fn has_literals(cpu: &Cpu) -> bool {
    let is_literal = |part: &Formula| matches!(part, Formula::Literal(_));
    let mut pieces = cpu.pseudos.values().flat_map(|pseudo| pseudo.lines.iter().flatten());
    pieces.any(|piece| matches!(piece, LinePiece::Value(formula) if formula.any(&is_literal)))
}

/// The description's operator that gives an operand the same bits as a formula does.
fn equivalent_operator<'a>(
    cpu: &'a Cpu,
    rule: &Rule,
    id: OperandId,
    formula: &Formula,
    distance: Option<u64>,
) -> Option<&'a Operator> {
    let wanted = Patch::of_operand(rule, id, formula);
    cpu.syntax.operators.iter().filter(|operator| operator.kind == RelocationKind::Address).find(|operator| {
        let back = if operator.paired { distance } else { Some(0) };
        back.is_some_and(|back| {
            let mut earlier =
                |part: &Formula| (*part == Formula::Pc).then(|| Formula::Pc.with(Arithmetic::Subtract, back.into()));
            Patch::of_operand(rule, id, &operator.formula.rewrite(&mut earlier)).equivalent(&wanted, cpu, cpu.code)
        })
    })
}

/// A formula of a pseudo-instruction, with the names of its operands.
pub fn formula_text(formula: &Formula, operands: &PrimaryMap<OperandId, Operand>) -> String {
    let mut text = String::new();
    write_formula(formula, &|id| &operands[id].name, &mut text);
    text
}

fn write_formula<'a>(formula: &Formula, variable: &dyn Fn(OperandId) -> &'a str, text: &mut String) {
    let part = |formula: &Formula| {
        let mut text = String::new();
        write_formula(formula, variable, &mut text);
        if matches!(formula, Formula::Binary(..) | Formula::SignExtend(..)) { format!("({text})") } else { text }
    };
    let _ = match formula {
        Formula::Constant(value @ ..4096) => write!(text, "{value}"),
        Formula::Constant(value) => write!(text, "{value:#x}"),
        Formula::Operand(id) => write!(text, "{}", variable(*id)),
        // Only rules with forms hold `Next`, and only conditions an option.
        Formula::Pc | Formula::Next | Formula::Option(_) => write!(text, "."),
        Formula::Literal(value) => write!(text, "literal({})", part(value)),
        Formula::SignExtend(value, width) => {
            write!(text, "(({} & {:#x}) ^ {sign:#x}) - {sign:#x}", part(value), mask(*width), sign = sign_bit(*width))
        }
        Formula::Binary(operation, sides) => {
            let plain = format!("{} {} {}", part(&sides[0]), operation.sign(), part(&sides[1]));
            match operation {
                Arithmetic::Equal | Arithmetic::Less => write!(text, "-({plain})"),
                _ => write!(text, "{plain}"),
            }
        }
    };
}
