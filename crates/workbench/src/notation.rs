//! Effects and formulas, written back in the description language.

use cranelift_entity::EntityRef;
use isacc_bits::{Binary, Comparison, FloatOperation, Resize, Unary, Width, mask, signed};
use isacc_cpu::{
    Arithmetic, Counter, Cpu, Effect, Expression, ExpressionKind as Kind, Formula, LocalId, Operand, OperandId,
    OperandKind, Place, Statement,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub struct Notation<'a> {
    pub cpu: &'a Cpu,
    pub operands: &'a [Operand],
}

fn number(value: i128) -> String {
    match value {
        -64..=64 => value.to_string(),
        ..-64 => format!("-{:#X}", value.unsigned_abs()),
        _ => format!("{value:#X}"),
    }
}

fn sides(expression: &Expression, wanted: Binary) -> Option<&[Expression; 2]> {
    if let Kind::Binary(operation, sides) = &expression.kind { (*operation == wanted).then_some(sides) } else { None }
}

fn widened(expression: &Expression) -> Option<&Expression> {
    if let Kind::Resize(Resize::ZeroExtend, inner) = &expression.kind { Some(inner) } else { None }
}

/// The two parts of what `concat` gives.
fn halves(expression: &Expression) -> Option<[Expression; 2]> {
    let [high, low] = sides(expression, Binary::Or)?;
    let [high, count] = sides(high, Binary::ShiftLeft)?;
    let (high, low) = (widened(high)?, widened(low)?);
    (count.as_constant() == Some(low.width.into()) && high.width + low.width == expression.width)
        .then(|| [high.clone(), low.clone()])
}

/// The function and arguments for the top bit of a sum that was made one bit wider.
fn flag(sum: &Expression) -> Option<(&'static str, Vec<Expression>)> {
    let width = sum.width.checked_sub(1).filter(|&width| width > 1)?;
    let is_signed = |part: &Expression| {
        part.any(&mut |part| part.width == sum.width && matches!(part.kind, Kind::Resize(Resize::SignExtend, _)))
    };
    let biased =
        sides(sum, Binary::Add).filter(|[rest, bias]| bias.as_constant() == Some(1 << (width - 1)) && is_signed(rest));
    let sum = biased.map_or(sum, |[rest, _]| rest);
    let operation = if sides(sum, Binary::Add).is_some() { Binary::Add } else { Binary::Subtract };
    let [first, last] = sides(sum, operation)?;
    let terms = sides(first, operation)
        .map_or(vec![(first, width), (last, width)], |[a, b]| vec![(a, width), (b, width), (last, 1)]);
    let extension = if biased.is_some() { Resize::SignExtend } else { Resize::ZeroExtend };
    let narrowed = |(term, width): (&Expression, Width)| {
        let narrow = term.clone().resize(Resize::Truncate, width);
        let undo = if width == 1 { Resize::ZeroExtend } else { extension };
        let is_zero_extended = widened(term).is_some_and(|inner| inner.width < width);
        (is_zero_extended || narrow.clone().resize(undo, term.width) == *term).then_some(narrow)
    };
    let names = [["carry", "overflow"], ["borrow", "underflow"]];
    Some((
        names[usize::from(operation != Binary::Add)][usize::from(biased.is_some())],
        terms.into_iter().map(narrowed).collect::<Option<_>>()?,
    ))
}

/// The lines of an `if`, given those of its branches.
fn conditional(condition: &str, then: &[String], otherwise: &[String]) -> Vec<String> {
    if let ([only], []) = (then, otherwise) {
        return vec![format!("if {condition} {{ {only} }}")];
    }
    let indent = |line: &String| format!("  {line}");
    let mut lines = vec![format!("if {condition} {{")];
    lines.extend(then.iter().map(indent));
    lines.extend((!otherwise.is_empty()).then(|| "} else {".into()));
    lines.extend(otherwise.iter().map(indent));
    lines.push("}".into());
    lines
}

impl Notation<'_> {
    fn name(&self, operand: OperandId) -> String {
        self.operands[operand.index()].name.clone()
    }

    fn call(&self, name: &str, arguments: &[Expression]) -> (String, bool) {
        (format!("{name}({})", arguments.iter().map(|argument| self.value(argument)).join(", ")), true)
    }

    fn infix(&self, symbol: &str, [left, right]: &[Expression; 2], is_signed: [bool; 2]) -> (String, bool) {
        let side = |side: &Expression, is_signed: bool| match side.as_constant() {
            None if is_signed => format!("signed({})", self.value(side)),
            Some(value) if is_signed => number(signed(value, side.width)),
            _ => self.atom(side),
        };
        let is_sum =
            sides(left, Binary::Add).or(sides(left, Binary::Subtract)).is_some() && matches!(symbol, "+" | "-");
        let first = if is_sum { self.value(left) } else { side(left, is_signed[0]) };
        (format!("{first} {symbol} {}", side(right, is_signed[1])), false)
    }

    fn binary(&self, operation: Binary, sides: &[Expression; 2]) -> (String, bool) {
        let is_bit = sides[0].width == 1;
        let (symbol, is_signed) = match operation {
            Binary::Add => ("+", [false; 2]),
            Binary::Subtract => ("-", [false; 2]),
            Binary::Multiply => ("*", [false; 2]),
            Binary::DivideSigned | Binary::DivideUnsigned => ("/", [operation == Binary::DivideSigned; 2]),
            Binary::RemainderSigned | Binary::RemainderUnsigned => ("%", [operation == Binary::RemainderSigned; 2]),
            Binary::And => (if is_bit { "&&" } else { "&" }, [false; 2]),
            Binary::Or => (if is_bit { "||" } else { "|" }, [false; 2]),
            Binary::Xor => ("^", [false; 2]),
            Binary::ShiftLeft => ("<<", [false; 2]),
            Binary::ShiftRightUnsigned | Binary::ShiftRightSigned => {
                (">>", [operation == Binary::ShiftRightSigned, false])
            }
            _ => return self.call(operation.name(), sides),
        };
        self.infix(symbol, sides, is_signed)
    }

    fn slice(&self, whole: &Expression, width: Width) -> (String, bool) {
        let shifted =
            sides(whole, Binary::ShiftRightUnsigned).and_then(|[inner, count]| Some((inner, count.as_constant()?)));
        let (inner, low) = shifted
            .filter(|&(inner, low)| low.saturating_add(width.into()) <= inner.width.into())
            .unwrap_or((whole, 0));
        match flag(inner).filter(|_| low + 1 == inner.width.into()) {
            Some((name, arguments)) => self.call(name, &arguments),
            None if width == 1 => (format!("{}[{low}]", self.atom(inner)), true),
            None => (format!("{}[{}:{low}]", self.atom(inner), low + u128::from(width) - 1), true),
        }
    }

    fn float(&self, expression: &Expression) -> Option<String> {
        let (operation, operands, mode) = expression.as_float()?;
        let (name, width) = match operation {
            FloatOperation::Unary(operation) => (operation.name(), None),
            FloatOperation::Binary(operation) => (operation.name(), None),
            FloatOperation::Compare(comparison) => (comparison.name(), None),
            FloatOperation::Convert(conversion) => (conversion.name(), Some(expression.width.to_string())),
            FloatOperation::MultiplyAdd => ("fma", None),
            FloatOperation::Minimum => ("fmin", None),
            FloatOperation::Maximum => ("fmax", None),
            FloatOperation::Round => ("fround", None),
        };
        let arguments =
            operands.iter().map(|operand| self.value(operand)).chain(width).chain(mode.map(|mode| self.value(mode)));
        Some(format!("{name}({})", arguments.format(", ")))
    }

    /// The text, and whether it can stand beside an operator without parentheses.
    fn spell(&self, expression: &Expression) -> (String, bool) {
        let (width, atom) = (expression.width, |text: String| (text, true));
        if let Some(parts) = halves(expression) {
            return self.call("concat", &parts);
        }
        match &expression.kind {
            Kind::Constant(value) if width > 8 && *value > mask(width) - 64 => atom(number(signed(*value, width))),
            Kind::Constant(value) => atom(i128::try_from(*value).map_or_else(|_| format!("{value:#X}"), number)),
            Kind::Read(place) => atom(self.place(place, width)),
            Kind::Argument(operand) => atom(match self.operands[operand.index()].kind {
                OperandKind::Register(_) => format!("number({})", self.name(*operand)),
                OperandKind::Sized(size) if size.width > width => format!("{}[{}:0]", self.name(*operand), width - 1),
                _ => self.name(*operand),
            }),
            Kind::Next => atom("next".into()),
            Kind::Undefined => atom("undefined".into()),
            Kind::Counter(counter) => {
                atom(format!("counter({})", if *counter == Counter::Cycles { "cycles" } else { "instructions" }))
            }
            Kind::Unary(Unary::Not, value) => {
                atom(format!("{}{}", if width == 1 { '!' } else { '~' }, self.atom(value)))
            }
            Kind::Unary(Unary::Negate, value) => (format!("-{}", self.atom(value)), false),
            Kind::Unary(operation, _) => self.call(operation.name(), expression.children()),
            Kind::Binary(operation, sides) => self.binary(*operation, sides),
            Kind::Compare(comparison, sides) => {
                let symbol = match comparison.unsigned() {
                    Comparison::Equal => "==",
                    Comparison::LessUnsigned => "<",
                    Comparison::LessOrEqualUnsigned => "<=",
                    Comparison::GreaterUnsigned => ">",
                    Comparison::GreaterOrEqualUnsigned => ">=",
                    _ => "!=",
                };
                self.infix(symbol, sides, [comparison.is_signed(); 2])
            }
            Kind::Resize(Resize::Truncate, value) => self.slice(value, width),
            Kind::Resize(resize, value) => atom(format!("{}({}, {width})", resize.name(), self.value(value))),
            Kind::Select(parts) => match (&**parts, width, parts[1].as_constant(), parts[2].as_constant()) {
                ([first, second, _], 1, _, Some(0)) => self.infix("&&", &[first.clone(), second.clone()], [false; 2]),
                ([first, _, second], 1, Some(1), _) => self.infix("||", &[first.clone(), second.clone()], [false; 2]),
                ([test, then, otherwise], ..) => {
                    (format!("{} ? {} : {}", self.atom(test), self.atom(then), self.value(otherwise)), false)
                }
            },
            _ => atom(self.float(expression).unwrap_or_default()),
        }
    }

    pub fn value(&self, expression: &Expression) -> String {
        self.spell(expression).0
    }

    fn atom(&self, expression: &Expression) -> String {
        let (text, is_atom) = self.spell(expression);
        if is_atom { text } else { format!("({text})") }
    }

    pub fn place(&self, place: &Place, width: Width) -> String {
        match place {
            Place::Local(local) => format!("t{}", local.index() + 1),
            Place::Register(register) => self.cpu.registers[*register].name.clone(),
            Place::Operand(operand) => self.name(*operand),
            Place::Element(file, number) => format!("{}[{}]", self.cpu.files[*file].name, self.value(number)),
            Place::Memory(memory, address) => {
                let (memory, address) = (&self.cpu.memories[*memory], self.value(widened(address).unwrap_or(address)));
                if width == memory.unit {
                    format!("{}[{address}]", memory.name)
                } else {
                    format!("{}[{address}, {width}]", memory.name)
                }
            }
            Place::Pc => "pc".into(),
        }
    }

    fn block(&self, statements: &[Statement], locals: &mut Locals) -> Vec<String> {
        let mut lines = Vec::new();
        for statement in statements {
            let show = |value: &Expression| self.value(&locals.resolve(value));
            match statement {
                Statement::Assign(Place::Local(local), value) if locals.is_mere_name(*local, value) => {
                    locals.meanings.insert(*local, locals.resolve(value));
                }
                Statement::Assign(place, value) => {
                    let target = self.place(&place.with_index(|index| locals.resolve(index)), value.width);
                    let text = format!("{target} = {}", show(value));
                    lines.push(if locals.declare(place) { format!("let {text}") } else { text });
                }
                Statement::If { condition, then, otherwise } => {
                    let condition = show(condition);
                    let [then, otherwise] = [then, otherwise].map(|branch| self.block(branch, locals));
                    lines.extend(conditional(&condition, &then, &otherwise));
                }
                Statement::Cycles(value) => lines.push(format!("cycles += {}", show(value))),
                Statement::Skip => lines.push("skip".into()),
                Statement::Halt => lines.push("halt".into()),
                Statement::Trap(trap) => lines.push(format!("trap {trap:?}").to_lowercase()),
            }
        }
        lines
    }

    /// One line for each statement, with functions and loops expanded.
    pub fn effect(&self, effect: &Effect) -> Vec<String> {
        let mut locals = Locals {
            assignments: vec![0; effect.locals.len()],
            declared: vec![false; effect.locals.len()],
            meanings: FxHashMap::default(),
        };
        locals.count(&effect.statements);
        let mut lines = self.block(&effect.statements, &mut locals);
        lines.extend(effect.value.as_ref().map(|value| format!("value {}", self.value(&locals.resolve(value)))));
        lines
    }

    /// A formula; `variable` names the operand in one that has a single variable.
    pub fn formula(&self, formula: &Formula, variable: Option<OperandId>) -> String {
        let part = |part: &Formula| match part {
            Formula::Binary(..) => format!("({})", self.formula(part, variable)),
            _ => self.formula(part, variable),
        };
        match formula {
            Formula::Constant(value) => number(*value),
            Formula::Operand(operand) => self.name(variable.unwrap_or(*operand)),
            Formula::Pc => "pc".into(),
            Formula::Next => "next".into(),
            Formula::Option(index) => self.cpu.syntax.options[*index].0.clone(),
            Formula::SignExtend(value, width) => format!("sext({}, {width})", self.formula(value, variable)),
            Formula::Literal(value) => format!("literal({})", self.formula(value, variable)),
            Formula::Binary(Arithmetic::Magnitude, sides) => {
                format!("magnitude({}, {})", self.formula(&sides[0], variable), part(&sides[1]))
            }
            Formula::Binary(operation, sides) => {
                format!("{} {} {}", part(&sides[0]), operation.sign(), part(&sides[1]))
            }
        }
    }
}

/// The local values of an effect. Those that only rename a number or each other are left out of its text.
struct Locals {
    assignments: Vec<u32>,
    declared: Vec<bool>,
    meanings: FxHashMap<LocalId, Expression>,
}

impl Locals {
    fn count(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Assign(Place::Local(local), _) => self.assignments[local.index()] += 1,
                Statement::If { then, otherwise, .. } => [then, otherwise].iter().for_each(|branch| self.count(branch)),
                _ => {}
            }
        }
    }

    /// Notes an assignment, and gives whether it is the first to a local.
    fn declare(&mut self, place: &Place) -> bool {
        matches!(place, Place::Local(local) if !std::mem::replace(&mut self.declared[local.index()], true))
    }

    fn resolve(&self, expression: &Expression) -> Expression {
        expression.rewrite(&mut |part| {
            if let Kind::Read(Place::Local(local)) = part.kind { self.meanings.get(&local).cloned() } else { None }
        })
    }

    fn is_mere_name(&self, local: LocalId, value: &Expression) -> bool {
        let is_steady = match self.resolve(value).kind {
            Kind::Read(Place::Local(other)) => self.assignments[other.index()] == 1,
            kind => matches!(kind, Kind::Constant(_) | Kind::Argument(_) | Kind::Next | Kind::Undefined),
        };
        self.assignments[local.index()] == 1 && is_steady
    }
}
