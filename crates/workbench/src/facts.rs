//! What an instruction may read and write, as far as its effect shows without running it.

use std::sync::Arc;

use isacc_bits::{Binary, Width};
use isacc_cpu::{
    Cpu, Expression, ExpressionKind, MemoryId, OperandId, OperandKind, Place, RegisterFile, RegisterFileId, RegisterId,
    Role, Rule, RuleId, Statement,
};
use itertools::Itertools;

/// The most flat rules of one instruction that are taken in order, and again that are drawn at random.
const MOST_VARIANTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    Operand(OperandId),
    Register(RegisterId),
    Memory(MemoryId, Width),
}

/// A flat rule that has an effect.
pub struct Variant {
    pub origin: RuleId,
    pub rule: Arc<Rule>,
    pub reads: Vec<Spot>,
    pub writes: Vec<Spot>,
    /// The first address that it may jump to.
    pub target: Option<Expression>,
    pub skips: bool,
    pub halts: bool,
    pub traps: bool,
    /// The terms in its effect; of two instructions that do a job, the smaller has fewer side effects.
    pub size: usize,
    pub has_floats: bool,
}

impl Variant {
    fn new(cpu: &Cpu, origin: RuleId, rule: Arc<Rule>) -> Option<Variant> {
        let effect = rule.effect.as_ref()?;
        let mut variant = Variant {
            origin,
            rule: rule.clone(),
            reads: Vec::new(),
            writes: Vec::new(),
            target: None,
            skips: false,
            halts: false,
            traps: false,
            size: 0,
            has_floats: false,
        };
        effect.any(&mut |part| {
            variant.size += 1;
            variant.has_floats |= part.as_float().is_some();
            if let ExpressionKind::Read(place) = &part.kind {
                variant.reads.extend(spot(place, part.width));
            }
            false
        });
        variant.learn(cpu, &effect.statements);
        Some(variant)
    }

    fn learn(&mut self, cpu: &Cpu, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Assign(place, value) if is_pc(cpu, place) => {
                    self.target.get_or_insert_with(|| value.clone());
                }
                Statement::Assign(place, value) => self.writes.extend(spot(place, value.width)),
                Statement::If { then, otherwise, .. } => {
                    self.learn(cpu, then);
                    self.learn(cpu, otherwise);
                }
                Statement::Skip => self.skips = true,
                Statement::Halt => self.halts = true,
                Statement::Trap(_) => self.traps = true,
                _ => {}
            }
        }
    }

    pub fn controls(&self) -> bool {
        self.target.is_some() || self.skips
    }

    /// Whether the next instruction always follows, if there is no trap.
    pub fn is_straight(&self) -> bool {
        !self.controls() && !self.halts
    }

    pub fn uses_memory(&self) -> bool {
        self.reads.iter().chain(&self.writes).any(|spot| matches!(spot, Spot::Memory(..)))
    }

    pub fn has(&self, test: impl Fn(&ExpressionKind) -> bool) -> bool {
        self.rule.effect.as_ref().is_some_and(|effect| effect.any(&mut |part| test(&part.kind)))
    }

    pub fn computes(&self, operation: Binary) -> bool {
        self.has(|kind| matches!(kind, ExpressionKind::Binary(found, _) if *found == operation))
    }

    pub fn file(&self, operand: OperandId) -> Option<RegisterFileId> {
        if let OperandKind::Register(file) = self.rule.operands[operand].kind { Some(file) } else { None }
    }

    pub fn register_operands(&self) -> impl Iterator<Item = (OperandId, RegisterFileId)> + '_ {
        self.rule.operands.keys().filter_map(|operand| Some((operand, self.file(operand)?)))
    }

    pub fn number_operands(&self) -> impl Iterator<Item = OperandId> + '_ {
        self.rule.operands.keys().filter(|&operand| self.file(operand).is_none())
    }
}

pub fn is_counter(cpu: &Cpu, register: RegisterId) -> bool {
    matches!(cpu.registers[register].role, Role::Counter { .. })
}

/// A member of a file that always reads as zero.
pub fn zero_register(cpu: &Cpu, file: &RegisterFile) -> Option<RegisterId> {
    file.members
        .iter()
        .map(|member| member.register)
        .find(|&register| cpu.registers[register].role == Role::Constant(0))
}

fn is_pc(cpu: &Cpu, place: &Place) -> bool {
    match *place {
        Place::Register(register) => is_counter(cpu, register),
        _ => *place == Place::Pc,
    }
}

fn spot(place: &Place, width: Width) -> Option<Spot> {
    match *place {
        Place::Operand(operand) => Some(Spot::Operand(operand)),
        Place::Register(register) => Some(Spot::Register(register)),
        Place::Memory(memory, _) => Some(Spot::Memory(memory, width)),
        _ => None,
    }
}

/// The flat rules of every instruction; where there are many, the first ones and a sample of the rest.
pub fn variants(cpu: &Cpu, random: &mut fastrand::Rng) -> Vec<Variant> {
    let mut all = Vec::new();
    for rule in cpu.instructions().filter(|&rule| cpu.rules[rule].effect.is_some()) {
        let mut choices = cpu.choices(rule).take(2 * MOST_VARIANTS + 1).collect_vec();
        if choices.len() > 2 * MOST_VARIANTS {
            choices.truncate(MOST_VARIANTS);
            choices
                .extend((0..MOST_VARIANTS).map(|_| cpu.choose(rule, &mut |count| random.u32(..count as u32) as usize)));
        }
        all.extend(choices.iter().unique().filter_map(|choices| Variant::new(cpu, rule, cpu.flatten(rule, choices))));
    }
    all
}

/// What an instruction is called: its mnemonic, or its whole syntax if that starts with an operand.
pub fn name(cpu: &Cpu, rule: RuleId) -> String {
    let mnemonic = cpu.rules[rule].mnemonic();
    let first = || cpu.choices(rule).next().map(|choices| cpu.flatten(rule, &choices).mnemonic().to_owned());
    Some(mnemonic.to_owned())
        .filter(|name| !name.is_empty())
        .or_else(first)
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| syntax(cpu, rule))
}

pub fn syntax(cpu: &Cpu, rule: RuleId) -> String {
    cpu.print_syntax(&cpu.rules[rule].syntax, &cpu.rules[rule].operands)
}

/// The greatest number of code units that divides the length of every instruction.
pub fn code_alignment(cpu: &Cpu, variants: &[Variant]) -> u64 {
    let divisor = |mut a: u64, mut b: u64| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    variants.iter().map(|variant| cpu.length(&variant.rule)).fold(0, divisor).max(1)
}

pub fn hexadecimal(value: impl Into<u128>, width: Width) -> String {
    format!("{:01$x}", value.into(), width.div_ceil(4) as usize)
}
