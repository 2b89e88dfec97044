//! Operands that name several registers. Their argument is one number, so that everything but
//! the reader and the printer of assembly treats them as it does an immediate.

use isacc_bits::{Binary, Comparison, Unary, Width, mask};

use crate::{Cpu, Expression, ExpressionKind, OperandId, RegisterFileId};

/// The argument of a set has a bit for each register's number. That of a run has the first
/// number in its low bits, and the count above them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List {
    pub file: RegisterFileId,
    /// The registers must be neighbours.
    pub is_run: bool,
}

impl List {
    /// The bits of the argument.
    pub fn width(self, cpu: &Cpu) -> Width {
        let file = &cpu.files[self.file];
        if self.is_run { 2 * file.bits + 1 } else { file.members.last().map_or(0, |member| member.number + 1) }
    }

    /// The argument for the registers of these numbers; `None` if they make no such list.
    pub fn argument(self, cpu: &Cpu, numbers: impl IntoIterator<Item = u32>) -> Option<i128> {
        let file = &cpu.files[self.file];
        let add = |set: u64, number: u32| file.numbered(number).and(1u64.checked_shl(number)).map(|bit| set | bit);
        let set = numbers.into_iter().try_fold(0, add).filter(|&set| set != 0)?;
        let (first, count) = (set.trailing_zeros(), set.count_ones());
        match self.is_run {
            true => {
                (u128::from(set >> first) == mask(count)).then(|| i128::from(count) << file.bits | i128::from(first))
            }
            false => Some(set.into()),
        }
    }

    /// The numbers of the registers, lowest first; `None` if the argument is no list.
    pub fn members(self, cpu: &Cpu, argument: i128) -> Option<Vec<u32>> {
        let file = &cpu.files[self.file];
        let (first, count) = (argument & mask(file.bits) as i128, argument >> file.bits);
        let holds = |number: &u32| match self.is_run {
            true => (0..count).contains(&(i128::from(*number) - first)),
            false => argument >> number & 1 == 1,
        };
        let numbers: Vec<u32> = file.members.iter().map(|member| member.number).filter(holds).collect();
        (self.argument(cpu, numbers.iter().copied()) == Some(argument)).then_some(numbers)
    }

    /// The list as assembly, such as `{r0, r4}` or `{r4-r7}`.
    pub fn print(self, cpu: &Cpu, argument: i128) -> Option<String> {
        let name = |number| cpu.files[self.file].numbered(number).map(|member| &member.names[0][..]);
        let names: Vec<&str> = self.members(cpu, argument)?.into_iter().filter_map(name).collect();
        Some(match names[..] {
            [first, .., last] if self.is_run => format!("{{{first}-{last}}}"),
            _ => format!("{{{}}}", names.join(", ")),
        })
    }

    fn value(self, cpu: &Cpu, operand: OperandId) -> Expression {
        Expression { kind: ExpressionKind::Argument(operand), width: self.width(cpu) }
    }

    /// How many registers an operand names.
    pub(crate) fn count(self, cpu: &Cpu, operand: OperandId) -> Expression {
        match self.is_run {
            true => self.value(cpu, operand).with(Binary::ShiftRightUnsigned, cpu.files[self.file].bits.into()),
            false => Expression::unary(Unary::CountOnes, self.value(cpu, operand)),
        }
    }

    /// Whether an operand names the register of this number.
    pub(crate) fn holds(self, cpu: &Cpu, operand: OperandId, number: u32) -> Expression {
        let value = self.value(cpu, operand);
        if !self.is_run {
            return value.slice(number, 1);
        }
        let own = Expression::constant(number.into(), value.width);
        let first = value.with(Binary::And, mask(cpu.files[self.file].bits));
        let past_first = Expression::binary(Binary::Subtract, own, first);
        Expression::compare(Comparison::LessUnsigned, past_first, self.count(cpu, operand))
    }
}
