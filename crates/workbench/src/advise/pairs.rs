//! New instructions made of two that often run one after the other, the second on the result of the first.

use cranelift_entity::EntityRef;
use isacc_bits::wrap;
use isacc_cpu::{
    Cpu, Expression, ExpressionKind, Instruction, Operand, OperandId, OperandKind, Place, RegisterId, Role, Statement,
};
use itertools::Itertools;

use super::catalogue::Style;
use super::encode::{Hole, Sketch};
use crate::notation::Notation;

/// Larger values make poor instructions, and substitution could make them grow without bound.
const MOST_TERMS: usize = 24;
/// In characters. Nobody would build an instruction that takes longer to say.
const LONGEST_EFFECT: usize = 60;
const NAMES: [&str; 6] = ["d", "s", "t", "u", "w", "x"];

/// The one thing that an instruction is for, in terms of the state before it. Its flags are left out.
#[derive(Clone)]
struct Gist {
    place: Place,
    value: Expression,
    condition: Option<Expression>,
}

fn only_takes_time(statements: &[Statement]) -> bool {
    statements.iter().all(|statement| match statement {
        Statement::If { then, otherwise, .. } => only_takes_time(then) && only_takes_time(otherwise),
        other => matches!(other, Statement::Cycles(_)),
    })
}

impl Gist {
    fn of(instruction: &Instruction) -> Option<Gist> {
        let (mut known, mut gists) = (Vec::<(Place, Expression)>::new(), Vec::new());
        for statement in &instruction.rule.effect.as_ref()?.statements {
            let resolve = |expression: &Expression| {
                expression.rewrite(&mut |part| {
                    known
                        .iter()
                        .rfind(|entry| part.kind == ExpressionKind::Read(entry.0.clone()))
                        .map(|entry| entry.1.clone())
                })
            };
            match statement {
                _ if only_takes_time(std::slice::from_ref(statement)) => {}
                Statement::Assign(place, value) => {
                    let (place, value, mut terms) = (place.with_index(resolve), resolve(value), 0..MOST_TERMS);
                    let is_large = value.any(&mut |_| terms.next().is_none());
                    if value.width > 1 && is_large {
                        return None;
                    } else if value.width > 1 && !matches!(place, Place::Local(_)) {
                        gists.push(Gist { place: place.clone(), value: value.clone(), condition: None });
                    }
                    known.extend((!is_large).then_some((place, value)));
                }
                Statement::If { condition, then, otherwise }
                    if otherwise.is_empty()
                        && let [Statement::Assign(Place::Pc, to)] = &then[..] =>
                {
                    gists.push(Gist { place: Place::Pc, value: resolve(to), condition: Some(resolve(condition)) });
                }
                _ => return None,
            }
        }
        let reads_hidden = |part: &Expression| {
            matches!(&part.kind, ExpressionKind::Read(place) if part.width == 1 || matches!(place, Place::Local(_) | Place::Pc))
                || part.kind == ExpressionKind::Next
        };
        gists.into_iter().exactly_one().ok().filter(|gist| !gist.parts().any(|part| part.any(&mut { reads_hidden })))
    }

    fn parts(&self) -> impl Iterator<Item = &Expression> {
        self.place.index().into_iter().chain(&self.condition).chain([&self.value])
    }

    fn map(&self, mut change: impl FnMut(&Expression) -> Option<Expression>) -> Gist {
        let place = self.place.with_index(|index| index.rewrite(&mut change));
        let condition = self.condition.as_ref().map(|condition| condition.rewrite(&mut change));
        Gist { place, condition, value: self.value.rewrite(&mut change) }
    }
}

fn register(cpu: &Cpu, instruction: &Instruction, place: &Place) -> Option<RegisterId> {
    match *place {
        Place::Register(register) => Some(register),
        Place::Operand(operand) if let OperandKind::Register(file) = instruction.rule.operands[operand].kind => {
            Some(cpu.files[file].numbered(instruction.arguments[operand.index()] as u32)?.register)
        }
        _ => None,
    }
}

/// The operands of the new instruction, as they are met in its effect.
struct Fusion<'a> {
    cpu: &'a Cpu,
    style: &'a Style<'a>,
    pair: [&'a Instruction; 2],
    /// Which of the pair, and which of its operands.
    sources: Vec<(usize, OperandId)>,
    operands: Vec<Operand>,
    holes: Vec<Hole>,
}

impl Fusion<'_> {
    fn operand(&mut self, side: usize, operand: OperandId) -> OperandId {
        if let Some(known) = self.sources.iter().position(|&source| source == (side, operand)) {
            return OperandId::new(known);
        }
        let (kind, value) = (self.pair[side].rule.operands[operand].kind, self.pair[side].arguments[operand.index()]);
        let bits = (i128::BITS + 1 - value.max(!value).leading_zeros()).max(4);
        let (hole, kind) = match kind {
            OperandKind::Register(file) => (Hole::Register(file), kind),
            OperandKind::Address => (Hole::Target { least: 6, most: 10 }, kind),
            _ => (
                Hole::Number { is_signed: true, least: bits.min(self.cpu.word), most: bits.max(8).min(self.cpu.word) },
                OperandKind::Number,
            ),
        };
        let alike =
            self.holes.iter().filter(|known| std::mem::discriminant(*known) == std::mem::discriminant(&hole)).count();
        let names = match hole {
            Hole::Register(_) => &NAMES[..],
            Hole::Number { .. } => &["i", "j", "k"],
            Hole::Target { .. } => &["to"],
        };
        let name = names
            .get(alike)
            .map_or_else(|| format!("operand{}", self.holes.len()), |name| self.style.operand_name(name));
        self.sources.push((side, operand));
        let mut renamed = self.pair[side].rule.operands[operand].clone();
        (renamed.name, renamed.kind) = (name, kind);
        self.operands.push(renamed);
        self.holes.push(hole);
        OperandId::new(self.holes.len() - 1)
    }

    /// A part of one of the pair, in the operands of the new instruction.
    fn leaf(&mut self, side: usize, part: &Expression) -> Option<Expression> {
        let (instruction, width) = (self.pair[side], part.width);
        let kind = match &part.kind {
            ExpressionKind::Argument(operand)
                if width != self.cpu.word && instruction.rule.operands[*operand].kind != OperandKind::Address =>
            {
                ExpressionKind::Constant(wrap(instruction.arguments[operand.index()], width))
            }
            ExpressionKind::Argument(operand) => ExpressionKind::Argument(self.operand(side, *operand)),
            ExpressionKind::Read(place @ Place::Operand(operand)) => {
                match self.cpu.registers[register(self.cpu, instruction, place)?].role {
                    Role::Constant(value) => ExpressionKind::Constant(value),
                    _ => ExpressionKind::Read(Place::Operand(self.operand(side, *operand))),
                }
            }
            _ => return None,
        };
        Some(Expression { kind, width })
    }
}

/// One instruction that does what a pair does, but for keeping the value between them.
pub fn fuse(cpu: &Cpu, style: &Style, pair: [&Instruction; 2]) -> Option<Sketch> {
    let (first, second) = (Gist::of(pair[0])?, Gist::of(pair[1])?);
    let link = register(cpu, pair[0], &first.place)?;
    let mut fusion = Fusion { cpu, style, pair, sources: Vec::new(), operands: Vec::new(), holes: Vec::new() };
    let result = match second.place {
        Place::Operand(operand) => Some(Place::Operand(fusion.operand(1, operand))),
        _ => None,
    };
    let mut is_linked = false;
    let fused = second.map(|part| match &part.kind {
        ExpressionKind::Read(place) if register(cpu, pair[1], place) == Some(link) => {
            is_linked = true;
            Some(first.value.rewrite(&mut |part| fusion.leaf(0, part)))
        }
        _ => fusion.leaf(1, part),
    });
    let notation = Notation { cpu, operands: &fusion.operands };
    let target = notation.place(&result.unwrap_or(fused.place), fused.value.width);
    let mut effect = format!("{target} = {}", notation.value(&fused.value));
    if let Some(condition) = &fused.condition {
        effect = format!("if {} {{ {effect} }}", notation.value(condition));
    }
    let holes =
        fusion.operands.iter().map(|operand| operand.name.clone()).zip(fusion.holes.iter().copied()).collect_vec();
    let mark = |hole: &Hole| if matches!(hole, Hole::Number { .. }) { &style.mark[..] } else { "" };
    let syntax = holes.iter().map(|(name, hole)| format!("{}{{{name}}}", mark(hole))).join(", ");
    let mnemonic = pair
        .iter()
        .map(|one| one.rule.mnemonic().replace(|letter: char| !letter.is_ascii_alphanumeric(), ""))
        .join("_");
    // Two accesses cannot share their time, but a calculation can hide in one.
    let accesses = effect.matches(&format!("{}[", cpu.data_memory().name)).count();
    let [before, after] = pair.map(|one| one.rule.cycles);
    let cycles = if accesses > 1 { before + after } else { before.max(after) };
    (is_linked && effect.len() <= LONGEST_EFFECT).then(|| Sketch {
        mnemonic: style.unused(&mnemonic),
        syntax,
        holes,
        cycles,
        delay: pair[1].rule.delay,
        effect,
    })
}
