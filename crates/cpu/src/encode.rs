//! From a flat rule and its arguments to bits, and the reason when an argument does not fit.
//!
//! The work is done on an [`Encoding`], so that instructions and relocations share it.

use std::fmt;

use cranelift_entity::EntityRef;
use isacc_bits::{Width, mask, signed, wrap};
use smallvec::SmallVec;

use crate::{
    Arithmetic, Cpu, Encoding, ExpressionKind, Field, Formula, Instruction, Member, OperandId, OperandKind, Piece,
    Prefix, Rule, Signedness, Size, Units,
};

/// A value that an operand cannot take, and the values that it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Misfit {
    pub operand: OperandId,
    pub value: i128,
    pub lowest: i128,
    pub highest: i128,
    /// The distance between neighbouring values that fit; 0 where they are scattered.
    pub step: i128,
    /// The range moves with the instruction's address.
    pub relative: bool,
}

impl Misfit {
    /// Whether the value is too far off, rather than between two that fit.
    fn is_out_of_range(&self) -> bool {
        !(self.lowest..=self.highest).contains(&self.value)
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |number: i128| match number {
            ..0 if self.relative => format!("-{:#x}", number.unsigned_abs()),
            _ if self.relative => format!("{number:#x}"),
            _ => number.to_string(),
        };
        let (value, lowest, highest, step) = (show(self.value), show(self.lowest), show(self.highest), self.step);
        if self.is_out_of_range() {
            let what = if self.relative { "reach" } else { "range" };
            write!(f, "{value} is out of {what}: it must be from {lowest} to {highest}")
        } else if step == 0 {
            write!(f, "this value has no encoding here")
        } else if self.value.wrapping_sub(self.lowest) % step == 0 {
            write!(f, "{value} has no encoding here")
        } else if self.lowest % step == 0 {
            write!(f, "{value} is not a multiple of {step}")
        } else {
            write!(f, "{value} is not {} more than a multiple of {step}", self.lowest.rem_euclid(step))
        }
    }
}

impl Piece {
    /// Zero for a part, whose width depends on the alternative.
    pub fn width(self) -> Width {
        match self {
            Piece::Fixed { width, .. } | Piece::Ignored { width } => width,
            Piece::Register { width, .. } | Piece::Field { width, .. } => width,
            Piece::Part { .. } => 0,
        }
    }
}

pub(crate) fn word_width(word: &[Piece]) -> Width {
    word.iter().map(|piece| piece.width()).sum()
}

impl Formula {
    pub(crate) fn has_operand(&self) -> bool {
        self.any(&|part| matches!(part, Formula::Operand(_)))
    }

    pub fn uses_pc(&self) -> bool {
        self.any(&|part| matches!(part, Formula::Pc | Formula::Next))
    }

    /// If not, [`Formula::solve`] gives nothing for any result.
    fn can_be_undone(&self) -> bool {
        use Arithmetic::{Add, And, DivideExactly, Magnitude, Multiply, ShiftLeft, Subtract, Xor};
        match self {
            Formula::Binary(Add | Subtract | Multiply | DivideExactly | ShiftLeft | And | Xor | Magnitude, sides) => {
                sides.iter().any(Formula::can_be_undone)
            }
            other => matches!(other, Formula::Operand(_)),
        }
    }

    /// The value of the variable at which this formula gives `result`, where that can be worked out.
    pub fn solve(&self, result: i128, pc: i128) -> Option<i128> {
        let Formula::Binary(operation, sides) = self else {
            return matches!(self, Formula::Operand(_)).then_some(result);
        };
        let on_left = sides[0].has_operand();
        let known = sides[usize::from(on_left)].at(0, pc)?;
        let inner = match (operation, on_left) {
            (Arithmetic::Add, _) => result.checked_sub(known),
            (Arithmetic::Subtract, true) => result.checked_add(known),
            (Arithmetic::Subtract, false) => known.checked_sub(result),
            (Arithmetic::Multiply, _) => Arithmetic::DivideExactly.apply(result, known),
            (Arithmetic::DivideExactly, true) => result.checked_mul(known),
            (Arithmetic::ShiftLeft, true) => {
                Arithmetic::DivideExactly.apply(result, Arithmetic::ShiftLeft.apply(1, known)?)
            }
            (Arithmetic::And, true) => (result & !known == 0).then_some(result),
            (Arithmetic::Xor, _) => Some(result ^ known),
            (Arithmetic::Magnitude, true) => {
                let sign = Arithmetic::ShiftLeft.apply(1, known)?;
                Some(if result & sign == 0 { result } else { sign - result })
            }
            _ => None,
        };
        sides[usize::from(!on_left)].solve(inner?, pc)
    }
}

impl Encoding {
    /// The width of all the words of a flat rule or a patch.
    pub fn width(&self) -> Width {
        self.words.iter().map(|word| word_width(word)).sum()
    }

    /// The bits of a field that some piece places.
    pub fn placed_bits(&self, index: usize) -> u128 {
        self.words.iter().flatten().fold(0, |bits, piece| match *piece {
            Piece::Field { field, low, width } if field == index => bits | mask(width) << low,
            _ => bits,
        })
    }

    fn fields_of(&self, operand: OperandId) -> impl Iterator<Item = (usize, &Field)> {
        self.fields.iter().enumerate().filter(move |(_, field)| field.operand == operand)
    }

    pub(crate) fn is_relative(&self, operand: OperandId) -> bool {
        self.fields_of(operand).any(|(_, field)| field.formula.uses_pc())
    }

    /// Whether every field of the operand holds exactly this value.
    pub(crate) fn holds(&self, operand: OperandId, value: i128, pc: i128) -> bool {
        self.fields_of(operand).all(|(index, field)| {
            field.formula.at(value, pc).is_some_and(|result| {
                field.size.range().contains(&result) && wrap(result, field.size.width) & !self.placed_bits(index) == 0
            })
        })
    }

    /// Describes what the operand's field would hold, as values of the operand.
    pub(crate) fn misfit(&self, operand: OperandId, value: i128, pc: i128) -> Misfit {
        let mut misfit = Misfit { operand, value, lowest: value, highest: value, step: 1, relative: false };
        let Some((index, field)) = self.fields_of(operand).next() else { return misfit };
        let stride = 1i128 << self.placed_bits(index).trailing_zeros().min(field.size.width - 1);
        let (lowest, highest) = (*field.size.range().start(), *field.size.range().end() & -stride);
        // A formula that multiplies reaches only some results, so look a little way in from each end.
        let tries = if field.formula.can_be_undone() { 256 } else { 0 };
        let inward = |end: i128, direction: i128| {
            (0..tries).filter_map(move |count| field.formula.solve(end + direction * count * stride, pc))
        };
        let mut from_lowest = inward(lowest, 1);
        // A sign and a magnitude reach furthest at the middle and at the top of their field.
        let has_sign = field.formula.any(&|part| matches!(part, Formula::Binary(Arithmetic::Magnitude, _)));
        if has_sign {
            from_lowest = inward(highest >> 1, -1);
        }
        if let (Some(first), Some(last)) = (from_lowest.next(), inward(highest, -1).next()) {
            misfit.step = from_lowest.next().map_or(1, |second| second.abs_diff(first).max(1) as i128);
            (misfit.lowest, misfit.highest) = (first.min(last), first.max(last));
            misfit.relative = field.formula.uses_pc();
        } else if let Some(result) = field.formula.at(value, pc) {
            misfit = Misfit { value: result, lowest, highest, step: stride, ..misfit };
        }
        misfit
    }

    /// The bits of a word, for arguments that are known to fit.
    pub(crate) fn assemble(&self, word: &[Piece], arguments: &[i128], pc: i128) -> u128 {
        word.iter().fold(0, |bits: u128, &piece| {
            let value = match piece {
                Piece::Fixed { value, .. } => value,
                Piece::Register { operand, low, .. } => arguments[operand.index()] as u128 >> low,
                Piece::Field { field, low, .. } => {
                    let Field { operand, formula, .. } = &self.fields[field];
                    (formula.at(arguments[operand.index()], pc).unwrap_or(0) >> low) as u128
                }
                Piece::Ignored { .. } | Piece::Part { .. } => 0,
            };
            bits.unbounded_shl(piece.width()) | value & mask(piece.width())
        })
    }
}

impl Rule {
    /// Whether a register of an operand's file goes with a flat rule's optional word, or with its absence.
    pub fn can_name(&self, operand: OperandId, member: &Member) -> bool {
        match self.prefix {
            Prefix::None => true,
            Prefix::Optional(..) => member.prefixed != Some(false),
            Prefix::Dropped => {
                let placed = self.encoding.words.iter().flatten().fold(0, |bits, piece| match *piece {
                    Piece::Register { operand: own, low, width } if own == operand => bits | mask(width) << low,
                    _ => bits,
                });
                member.prefixed != Some(true) && u128::from(member.number) & !placed == 0
            }
        }
    }
}

/// The other numbers that have the same `width` bits as a value that has no more than those.
pub(crate) fn wrapped(value: i128, width: Width) -> impl Iterator<Item = i128> {
    let whole = Size { signedness: Signedness::Either, width }.range().contains(&value);
    let others = [signed(value as u128, width), wrap(value, width) as i128];
    let around = [others[1] - (1 << width), others[1] + (1 << width)];
    others.into_iter().chain(around).filter(move |&other| whole && other != value)
}

impl Cpu {
    /// The code units of a flat rule.
    pub fn length(&self, rule: &Rule) -> u64 {
        (rule.encoding.width() / self.code_memory().unit).into()
    }

    /// Whether an operand of a flat rule at address `pc` can take a value. It can also if it could
    /// after wrapping at the word's width, or at that of a code address where the field is relative.
    pub fn fits(&self, rule: &Rule, operand: OperandId, value: i128, pc: u64) -> Result<(), Misfit> {
        self.fitted(rule, operand, value, pc.into()).map(drop)
    }

    /// The same, and quicker where the reason is of no interest.
    pub fn takes(&self, rule: &Rule, operand: OperandId, value: i128, pc: u64) -> bool {
        self.encoded(rule, operand, value, pc.into()).is_some()
    }

    fn fitted(&self, rule: &Rule, operand: OperandId, value: i128, pc: i128) -> Result<i128, Misfit> {
        self.encoded(rule, operand, value, pc).ok_or_else(|| self.misfit(rule, operand, value, pc))
    }

    /// The value that is encoded for the one that was given.
    fn encoded(&self, rule: &Rule, operand: OperandId, value: i128, pc: i128) -> Option<i128> {
        let (encoding, kind) = (&rule.encoding, rule.operands[operand].kind);
        let range = match kind {
            OperandKind::Register(file) => {
                let member = self.files[file].numbered(u32::try_from(value).ok()?)?;
                return rule.can_name(operand, member).then_some(value);
            }
            OperandKind::List(list) if list.members(self, value).is_none() => return None,
            _ if let Some(table) = &rule.operands[operand].table => {
                let code = table.code(value).or_else(|| wrapped(value, self.word).find_map(|other| table.code(other)));
                return code.map(|code| code as i128).filter(|&code| encoding.holds(operand, code, pc));
            }
            OperandKind::Sized(size) => size.range(),
            _ => i128::MIN..=i128::MAX,
        };
        let holds = |value: &i128| range.contains(value) && encoding.holds(operand, *value, pc);
        if holds(&value) {
            Some(value)
        } else if kind == OperandKind::Address || encoding.is_relative(operand) {
            wrapped(value, self.code_memory().address).find(holds)
        } else {
            wrapped(value, self.word).find(holds).filter(|_| !self.uses_beyond_word(rule, operand))
        }
    }

    #[cold]
    fn misfit(&self, rule: &Rule, operand: OperandId, value: i128, pc: i128) -> Misfit {
        let alone = Misfit { operand, value, lowest: value, highest: value, step: 1, relative: false };
        match rule.operands[operand].kind {
            OperandKind::Register(file) => {
                let members = &self.files[file].members;
                let number = |member: Option<&Member>| member.map_or(0, |member| member.number.into());
                Misfit { lowest: number(members.first()), highest: number(members.last()), ..alone }
            }
            OperandKind::List(list) if list.members(self, value).is_none() => alone,
            _ if rule.operands[operand].table.is_some() => Misfit { step: 0, ..alone },
            OperandKind::Sized(size) => {
                let (misfit, range) = (rule.encoding.misfit(operand, value, pc), size.range());
                Misfit {
                    lowest: misfit.lowest.max(*range.start()),
                    highest: misfit.highest.min(*range.end()),
                    ..misfit
                }
            }
            _ => rule.encoding.misfit(operand, value, pc),
        }
    }

    /// On an 8-bit CPU, 200 and -56 are the same to add to a register, but not to a 16-bit address.
    fn uses_beyond_word(&self, rule: &Rule, operand: OperandId) -> bool {
        rule.effect.as_ref().is_some_and(|effect| {
            effect.any(&mut |part| part.kind == ExpressionKind::Argument(operand) && part.width > self.word)
        })
    }

    pub fn encode(&self, instruction: &Instruction, address: u64) -> Result<Units, Misfit> {
        let (rule, pc) = (&*instruction.rule, address.into());
        let mut arguments = SmallVec::<[i128; 4]>::new();
        for (operand, &value) in rule.operands.keys().zip(&instruction.arguments) {
            arguments.push(self.fitted(rule, operand, value, pc)?);
        }
        let mut units = Units::new();
        for word in &rule.encoding.words {
            units.extend(self.split_units(self.code, rule.encoding.assemble(word, &arguments, pc), word_width(word)));
        }
        Ok(units)
    }
}
