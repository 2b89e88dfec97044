//! Evaluates expressions as far as is possible before linking.
//!
//! A value is a constant plus multiples of unknown addresses. Before layout, each run of fixed
//! content between two gaps has its own unknown; after it, each section has one. Differences
//! of labels and `pc`-relative fields are the cases in which the unknowns cancel.

use std::cell::Cell;

use cranelift_entity::PrimaryMap;
use isacc_bits::signed;
use isacc_cpu::{Arithmetic, Formula};
use isacc_object::{Binding, SectionId};
use smallvec::SmallVec;

use super::expression::{Expression, NameId, Operation};
use super::section::Draft;
use super::selection::Selection;
use super::symbols::{Definition, Place, Symbols};

/// The work and the depth allowed to one evaluation, which end circular definitions.
const MOST_STEPS: u32 = 100_000;
const DEEPEST: u32 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The start of the content that follows this many gaps.
    Run(SectionId, u32),
    Symbol(NameId),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub constant: i128,
    pub terms: SmallVec<[(Base, i64); 2]>,
}

/// Why an expression has no [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It does more to an unknown address than add and scale it.
    NotLinear,
    /// It divides by zero, leaves a forbidden remainder or shifts by a negative count.
    Arithmetic,
    Circular,
    TwoSymbols,
}

impl Obstacle {
    pub fn message(self) -> &'static str {
        match self {
            Obstacle::NotLinear => "this value must be known without linking",
            Obstacle::Arithmetic => "this divides by zero, leaves a remainder or shifts by a negative count",
            Obstacle::Circular => {
                "this uses a symbol that is defined through itself, or past the limit of 500 levels or 100000 steps"
            }
            Obstacle::TwoSymbols => "this combines two addresses that only the linker knows; it can supply one",
        }
    }
}

impl Value {
    fn fixed(constant: i128) -> Value {
        Value { constant, terms: SmallVec::new() }
    }

    fn past(base: Base, constant: i128) -> Value {
        Value { constant, terms: SmallVec::from_buf_and_len([(base, 1); 2], 1) }
    }

    pub fn number(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The unknown to which the constant is added, if that is all there is.
    pub fn base(&self) -> Option<Base> {
        match self.terms[..] {
            [(base, 1)] => Some(base),
            _ => None,
        }
    }

    fn add(mut self, other: Value, factor: i128) -> Value {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        if other.terms.is_empty() {
            return self;
        }
        for &(base, count) in &other.terms {
            let count = count.wrapping_mul(factor as i64);
            match self.terms.iter_mut().find(|term| term.0 == base) {
                Some(term) => term.1 = term.1.wrapping_add(count),
                None => self.terms.push((base, count)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }
}

/// What a relocation's addend is added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Symbol(NameId),
    Section(SectionId),
    /// Address zero.
    Absolute,
}

/// An expression as the linker can finish it: a formula of `pc` and of a target plus an addend.
#[derive(Clone, Debug)]
pub struct Relocatable {
    pub target: Target,
    pub addend: i128,
    pub formula: Formula,
}

/// The state in which expressions are read.
pub struct Scope<'a> {
    symbols: &'a Symbols,
    sections: &'a PrimaryMap<SectionId, Draft>,
    here: Place,
    /// Whether a weak symbol counts as the definition that this unit gives it.
    trusts_weak: bool,
    /// A template's placeholder, and the symbol and addend that it stands for.
    filling: Option<(NameId, NameId, i64)>,
    steps: Cell<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(symbols: &'a Symbols, sections: &'a PrimaryMap<SectionId, Draft>, here: Place) -> Scope<'a> {
        Scope { symbols, sections, here, trusts_weak: false, filling: None, steps: Cell::new(0) }
    }

    pub fn trusting_weak(&self) -> Scope<'a> {
        Scope { trusts_weak: true, steps: Cell::new(0), ..*self }
    }

    pub fn after(&self, units: u64) -> Scope<'a> {
        Scope { here: self.here.after(units), steps: Cell::new(0), ..*self }
    }

    /// For judging the candidates of a selection.
    pub fn within(self, Selection { template, filling }: &Selection) -> Scope<'a> {
        let filling = template.placeholder.zip(*filling).map(|(hole, filling)| (hole, filling.name, filling.addend));
        Scope { filling, ..self }
    }

    pub fn value(&self, expression: &Expression) -> Result<Value, Obstacle> {
        self.steps.set(0);
        self.reduce(expression, 0)
    }

    /// The value of an expression that needs no linking. Weak symbols may be measured against
    /// other labels, but a reference from here to one must reach whatever overrides it.
    pub fn number(&self, expression: &Expression) -> Result<i128, Obstacle> {
        match expression {
            Expression::Number(value) => Ok(*value),
            _ if expression.uses_here() => self.value(expression)?.number().ok_or(Obstacle::NotLinear),
            _ => self.trusting_weak().value(expression)?.number().ok_or(Obstacle::NotLinear),
        }
    }

    /// The section and offset that an expression names, once the section is laid out.
    pub fn location(&self, expression: &Expression) -> Option<(SectionId, i128)> {
        let value = self.trusting_weak().value(expression).ok()?;
        match value.base()? {
            Base::Run(section, 0) => Some((section, value.constant)),
            _ => None,
        }
    }

    /// What `pc` is when every unknown is taken as zero.
    pub fn offset(&self) -> i128 {
        self.run_and_offset(self.here).1.into()
    }

    /// The unknown in `pc`.
    pub fn base(&self) -> Base {
        self.run_and_offset(self.here).0
    }

    fn run_and_offset(&self, place: Place) -> (Base, u64) {
        match self.sections[place.section].shifts.get(place.gaps as usize) {
            Some(shift) => (Base::Run(place.section, 0), place.offset + shift),
            None => (Base::Run(place.section, place.gaps), place.offset),
        }
    }

    fn place(&self, place: Place) -> Value {
        let (run, offset) = self.run_and_offset(place);
        Value::past(run, offset.into())
    }

    fn step(&self, depth: u32) -> Result<(), Obstacle> {
        self.steps.set(self.steps.get() + 1);
        if depth > DEEPEST || self.steps.get() > MOST_STEPS { Err(Obstacle::Circular) } else { Ok(()) }
    }

    fn reduce(&self, expression: &Expression, depth: u32) -> Result<Value, Obstacle> {
        self.step(depth)?;
        match expression {
            Expression::Number(value) => Ok(Value::fixed(*value)),
            Expression::Here => Ok(self.place(self.here)),
            &Expression::Symbol(mut name, mut addend) => {
                if let Some((_, own, more)) = self.filling.filter(|filling| filling.0 == name) {
                    (name, addend) = (own, addend.wrapping_add(more));
                }
                let entry = &self.symbols[name];
                let is_final = self.trusts_weak || entry.binding != Some(Binding::Weak);
                let value = match &entry.definition {
                    Definition::Label(place) if is_final => self.place(*place),
                    Definition::Equated(value) if is_final => self.reduce(value, depth + 1)?,
                    _ => Value::past(Base::Symbol(name), 0),
                };
                Ok(Value { constant: value.constant.wrapping_add(addend.into()), ..value })
            }
            Expression::Compound(compound) => match &compound.operation {
                Operation::Binary(operation, left, right) => {
                    combine(*operation, self.reduce(left, depth + 1)?, self.reduce(right, depth + 1)?)
                }
                Operation::SignExtend(inner, width) => {
                    let value = self.reduce(inner, depth + 1)?.number().ok_or(Obstacle::NotLinear)?;
                    Ok(Value::fixed(signed(value as u128, *width)))
                }
                Operation::Paired(..) => Err(Obstacle::NotLinear),
            },
        }
    }

    /// Splits an expression for a relocation. The sections must be laid out.
    pub fn relocatable(&self, expression: &Expression) -> Result<Relocatable, Obstacle> {
        if let Some(simple) = self.of_one_foreign_symbol(expression) {
            return Ok(simple);
        }
        let whole = match self.value(expression) {
            Err(Obstacle::NotLinear) => None,
            other => Some(other?),
        };
        if let Some(addend) = whole.as_ref().and_then(Value::number) {
            return Ok(Relocatable { target: Target::Absolute, addend, formula: Formula::VARIABLE });
        }
        let own = Base::Run(self.here.section, 0);
        let mut leaves = SmallVec::new();
        self.steps.set(0);
        self.collect_leaves(expression, 0, &mut leaves)?;
        let chosen = leaves.iter().find(|leaf| leaf.base != own).or(leaves.first());
        let Leaf { target, base, start, addend } = chosen.copied().unwrap_or(Leaf {
            target: Target::Section(self.here.section),
            base: own,
            start: 0,
            addend: 0,
        });
        let (addend, formula) = match whole.as_ref().map(|whole| (whole.constant.wrapping_sub(start), &whole.terms[..]))
        {
            Some((addend, &[(only, 1)])) if only == base => (addend, Formula::VARIABLE),
            Some((addend, &[(first, 1), (second, -1)])) if (first, second) == (base, own) => {
                let formula = Formula::binary(Arithmetic::Subtract, Formula::VARIABLE, Formula::Pc);
                (addend.wrapping_add(self.offset()), formula)
            }
            _ => (addend, self.formula(expression, 0, (base, start.wrapping_add(addend)))?),
        };
        Ok(Relocatable { target, addend, formula })
    }

    /// The usual case of a part of an address that lies elsewhere, in which nothing can cancel.
    fn of_one_foreign_symbol(&self, expression: &Expression) -> Option<Relocatable> {
        let mut symbol = None;
        let formula = expression.as_formula(&mut symbol).filter(|formula| formula.linear().is_none())?;
        let (name, addend) = symbol?;
        let is_foreign = match self.symbols[name].definition {
            Definition::Label(place) => place.section != self.here.section,
            Definition::Equated(_) => false,
            Definition::Undefined | Definition::Common { .. } => true,
        };
        is_foreign.then_some(Relocatable { target: Target::Symbol(name), addend: addend.into(), formula })
    }

    /// The value that a local name was given; an exported one must be named in the relocation.
    fn hidden_value(&self, name: NameId) -> Option<&'a Expression> {
        match &self.symbols[name].definition {
            Definition::Equated(value) if !self.symbols[name].is_exported() => Some(value),
            _ => None,
        }
    }

    /// Lists the symbols on which the value really depends.
    fn collect_leaves(
        &self,
        expression: &Expression,
        depth: u32,
        leaves: &mut SmallVec<[Leaf; 2]>,
    ) -> Result<(), Obstacle> {
        self.step(depth)?;
        match expression {
            Expression::Number(_) | Expression::Here => {}
            &Expression::Symbol(name, addend) => match self.hidden_value(name) {
                Some(value) => self.collect_leaves(&value.clone().plus(addend.into()), depth + 1, leaves)?,
                None => {
                    let value = self.reduce(&Expression::Symbol(name, 0), depth)?;
                    leaves.extend(value.base().map(|base| {
                        // An alias of a symbol from elsewhere has no place in the object.
                        let (name, start) = match base {
                            Base::Symbol(other) => (other, 0),
                            Base::Run(..) => (name, value.constant),
                        };
                        let addend = value.constant.wrapping_sub(start).wrapping_add(addend.into());
                        Leaf { target: Target::Symbol(name), base, start, addend }
                    }));
                }
            },
            _ if self.reduce(expression, depth).is_ok_and(|value| value.terms.is_empty()) => {}
            Expression::Compound(compound) => match &compound.operation {
                Operation::Binary(_, left, right) => {
                    self.collect_leaves(left, depth + 1, leaves)?;
                    self.collect_leaves(right, depth + 1, leaves)?;
                }
                Operation::SignExtend(inner, _) => self.collect_leaves(inner, depth + 1, leaves)?,
                Operation::Paired(..) => return Err(Obstacle::NotLinear),
            },
        }
        Ok(())
    }

    /// The expression as a formula whose variable is this far past this base.
    fn formula(&self, expression: &Expression, depth: u32, variable: (Base, i128)) -> Result<Formula, Obstacle> {
        self.step(depth)?;
        let inner = |expression| self.formula(expression, depth + 1, variable);
        let offset =
            |formula: Formula, distance| if distance == 0 { formula } else { formula.with(Arithmetic::Add, distance) };
        let value = self.reduce(expression, depth);
        if let Some(number) = value.as_ref().ok().and_then(Value::number) {
            return Ok(Formula::Constant(number));
        }
        match expression {
            Expression::Here => Ok(Formula::Pc),
            Expression::Compound(compound) => match &compound.operation {
                Operation::Binary(operation, left, right) => {
                    Ok(Formula::binary(*operation, inner(left)?, inner(right)?))
                }
                Operation::SignExtend(value, width) => Ok(Formula::SignExtend(Box::new(inner(value)?), *width)),
                Operation::Paired(..) => Err(Obstacle::NotLinear),
            },
            &Expression::Symbol(name, addend) if let Some(value) = self.hidden_value(name) => {
                self.formula(&value.clone().plus(addend.into()), depth + 1, variable)
            }
            _ => {
                let value = value?;
                match value.base() {
                    Some(base) if base == variable.0 => {
                        Ok(offset(Formula::VARIABLE, value.constant.wrapping_sub(variable.1)))
                    }
                    Some(Base::Run(section, _)) if section == self.here.section => {
                        Ok(offset(Formula::Pc, value.constant.wrapping_sub(self.offset())))
                    }
                    _ => Err(Obstacle::TwoSymbols),
                }
            }
        }
    }
}

/// A use of a symbol, which lies `start` past `base`.
#[derive(Clone, Copy)]
struct Leaf {
    target: Target,
    base: Base,
    start: i128,
    addend: i128,
}

fn combine(operation: Arithmetic, left: Value, right: Value) -> Result<Value, Obstacle> {
    match (operation, left.number(), right.number()) {
        (_, Some(left), Some(right)) => operation.apply(left, right).map(Value::fixed).ok_or(Obstacle::Arithmetic),
        (Arithmetic::Add, ..) => Ok(left.add(right, 1)),
        (Arithmetic::Subtract, ..) => Ok(left.add(right, -1)),
        (Arithmetic::Multiply, Some(factor), _) => Ok(Value::fixed(0).add(right, factor)),
        (Arithmetic::Multiply, _, Some(factor)) => Ok(Value::fixed(0).add(left, factor)),
        (Arithmetic::Equal | Arithmetic::Less, ..) => {
            let difference = left.add(right, -1).number().ok_or(Obstacle::NotLinear)?;
            combine(operation, Value::fixed(difference), Value::fixed(0))
        }
        _ => Err(Obstacle::NotLinear),
    }
}
