//! Instructions that have been chosen, and the candidates among which layout has yet to choose.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use isacc_cpu::{Arithmetic, Cpu, Field, Formula, Instruction, OperandId, Rule, Units};
use isacc_source::Span;
use smallvec::SmallVec;

use super::expression::{NameId, Operand};

/// A flat rule with its operands.
#[derive(Clone, Debug)]
pub struct Step {
    pub rule: Arc<Rule>,
    pub operands: SmallVec<[Operand; 4]>,
}

/// A demand of a pseudo-instruction that could not be judged when its line was read.
#[derive(Clone, Debug)]
pub struct Guard {
    /// It must be known without linking.
    pub operand: Operand,
    /// It must also not be zero.
    pub is_condition: bool,
    /// How far into the candidate its `Here` lies.
    pub offset: u64,
}

/// One of the things that a line may become.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub steps: SmallVec<[Step; 1]>,
    pub guards: Vec<Guard>,
    /// The literal-pool words that it needs, with their labels.
    pub literals: Vec<(NameId, Operand)>,
    pub length: u64,
}

impl Step {
    pub fn fields(&self, operand: OperandId) -> impl Iterator<Item = &Field> {
        self.rule.encoding.fields.iter().filter(move |field| field.operand == operand)
    }

    pub fn is_relative(&self, operand: OperandId) -> bool {
        self.fields(operand).any(|field| field.formula.uses_pc())
    }

    pub fn operands(&self) -> impl Iterator<Item = (OperandId, &Operand)> {
        self.rule.operands.keys().zip(&self.operands)
    }

    /// The fields that wait for layout or linking, each with the bits that are placed.
    fn open_fields(&self) -> impl Iterator<Item = (&Field, u128)> {
        let encoding = &self.rule.encoding;
        self.operands().flat_map(move |(id, operand)| {
            let is_open = move |field: &Field| operand.value.number().is_none() || field.formula.uses_pc();
            let own =
                encoding.fields.iter().enumerate().filter(move |(_, field)| field.operand == id && is_open(field));
            own.map(|(index, field)| (field, encoding.placed_bits(index)))
        })
    }

    /// The arguments, if the bits are the same wherever anything is placed.
    pub fn constant_arguments(&self) -> Option<SmallVec<[i128; 4]>> {
        let is_fixed = !self.rule.encoding.fields.iter().any(|field| field.formula.uses_pc());
        is_fixed.then(|| self.operands.iter().map(|operand| operand.value.number()).collect())?
    }

    /// The units, if they are the same wherever anything is placed.
    pub fn constant_units(&self, cpu: &Cpu) -> Option<Units> {
        cpu.encode(&Instruction { arguments: self.constant_arguments()?, rule: self.rule.clone() }, 0).ok()
    }

    /// The argument that leaves an operand's field zero, for a relocation to fill.
    pub fn blank(&self, operand: OperandId, pc: u64) -> i128 {
        self.fields(operand).next().and_then(|field| field.formula.solve(0, pc.into())).unwrap_or(0)
    }

    pub fn span(&self, operand: OperandId) -> Span {
        self.operands.get(operand.index()).map_or(Span::NONE, |given| given.span)
    }
}

impl Candidate {
    pub fn append(&mut self, other: Candidate) {
        let offset = self.length;
        self.guards.extend(other.guards.into_iter().map(|guard| Guard { offset: guard.offset + offset, ..guard }));
        self.steps.extend(other.steps);
        self.literals.extend(other.literals);
        self.length += other.length;
    }

    /// Whether a later candidate for the same line, whose known operands fit, would take no more values than this.
    pub fn reaches_as_far(&self, later: &Candidate) -> bool {
        let ([own], [other], []) = (&self.steps[..], &later.steps[..], &self.guards[..]) else { return false };
        // The lengths of the two, which relative formulas hold, make no difference worth a longer encoding.
        let reach = |(field, _): (&Field, u128)| {
            field.formula.rewrite(&mut |part| match part {
                Formula::Operand(_) => Some(Formula::VARIABLE),
                Formula::Binary(Arithmetic::Add, sides) if sides[0] == Formula::Pc => Some(Formula::Pc),
                _ => None,
            })
        };
        let bits = |(field, placed): (&Field, u128)| (field.size, placed);
        own.open_fields().map(bits).eq(other.open_fields().map(bits))
            && own.open_fields().map(reach).eq(other.open_fields().map(reach))
    }
}

pub type Candidates = SmallVec<[Candidate; 1]>;
