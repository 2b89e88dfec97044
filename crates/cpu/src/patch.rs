//! Relocations, made from the bits of operands and matched to named ones by what they do.

use std::sync::{PoisonError, RwLock};

use isacc_bits::{Width, mask, mask_u64, signed};
use rustc_hash::FxHashMap;

use crate::encode::{word_width, wrapped};
use crate::{
    Arithmetic, Cpu, Encoding, Field, Formula, MemoryId, Misfit, NamedRelocation, OperandId, Patch, Piece, Rule,
    Signedness, Size, Units,
};

/// The patches that have been compared. Every object asks about the same few, and sampling is slow.
#[derive(Debug, Default)]
pub struct Equivalences(RwLock<FxHashMap<Question, bool>>);

/// A copy of a CPU may be changed, so it starts afresh.
impl Clone for Equivalences {
    fn clone(&self) -> Equivalences {
        Equivalences::default()
    }
}

type Question = ([Patch; 2], MemoryId, Width);

impl Patch {
    /// The patch that gives an operand of a flat rule the value of `inner`, a formula of one
    /// variable. It starts where the instruction does.
    pub fn of_operand(rule: &Rule, operand: OperandId, inner: &Formula) -> Patch {
        let fields = &rule.encoding.fields;
        let kept: Vec<usize> = (0..fields.len()).filter(|&index| fields[index].operand == operand).collect();
        let word = |word: &Vec<Piece>| {
            let mut pieces = Vec::new();
            for &piece in word {
                match (piece, pieces.last_mut()) {
                    (Piece::Field { field, low, width }, _) if let Ok(field) = kept.binary_search(&field) => {
                        pieces.push(Piece::Field { field, low, width });
                    }
                    (_, Some(Piece::Ignored { width })) => *width += piece.width(),
                    _ => pieces.push(Piece::Ignored { width: piece.width() }),
                }
            }
            pieces
        };
        let field = |&index: &usize| Field { operand: OperandId::FIRST, ..fields[index].clone() };
        let words = rule.encoding.words.iter().map(word).collect();
        Patch(Encoding { words, fields: kept.iter().map(field).collect() }).after(inner)
    }

    /// The patch that stores the value of `inner` as an integer of up to 64 bits, signed or not.
    pub fn of_data(width: Width, inner: &Formula) -> Patch {
        let size = Size { signedness: Signedness::Either, width };
        let fields = vec![Field { operand: OperandId::FIRST, formula: inner.clone(), size }];
        Patch(Encoding { words: vec![vec![Piece::Field { field: 0, low: 0, width }]], fields })
    }

    /// This patch, applied to the result of a formula.
    pub fn after(mut self, inner: &Formula) -> Patch {
        for field in &mut self.0.fields {
            field.formula = field.formula.of(inner);
        }
        self
    }

    /// The units that the patch covers.
    pub fn length(&self, cpu: &Cpu, memory: MemoryId) -> u64 {
        self.0.words.iter().map(|word| u64::from(word_width(word).div_ceil(cpu.memories[memory].unit))).sum()
    }

    /// Writes a value into the first [`Patch::length`] units, which lie at address `pc`.
    pub fn apply(&self, cpu: &Cpu, memory: MemoryId, units: &mut [u64], value: i128, pc: u64) -> Result<(), Misfit> {
        let fitted =
            self.fitted(cpu, memory, value, pc).ok_or_else(|| self.0.misfit(OperandId::FIRST, value, pc.into()))?;
        self.write(cpu, memory, units, fitted, pc);
        Ok(())
    }

    /// The value that is encoded for the one that was given.
    fn fitted(&self, cpu: &Cpu, memory: MemoryId, value: i128, pc: u64) -> Option<i128> {
        let holds = |value: &i128| self.0.holds(OperandId::FIRST, *value, pc.into());
        Some(value).filter(holds).or_else(|| {
            let width = match self.0.is_relative(OperandId::FIRST) {
                true => cpu.memories[memory].address,
                false => cpu.word.max(cpu.data_memory().address).max(cpu.code_memory().address),
            };
            wrapped(value, width).find(holds)
        })
    }

    fn write(&self, cpu: &Cpu, memory: MemoryId, units: &mut [u64], fitted: i128, pc: u64) {
        let (encoding, pc) = (&self.0, pc.into());
        let mut units = units.iter_mut();
        for word in &encoding.words {
            let split = |bits| cpu.split_units(memory, bits, word_width(word));
            let written = word.iter().fold(0, |bits: u128, piece| {
                let own = if matches!(piece, Piece::Ignored { .. }) { 0 } else { mask(piece.width()) };
                bits.unbounded_shl(piece.width()) | own
            });
            for ((bits, written), unit) in
                split(encoding.assemble(word, &[fitted], pc)).zip(split(written)).zip(&mut units)
            {
                *unit = *unit & !written | bits;
            }
        }
    }

    /// The same as [`Patch::apply`], on the bytes of an object or image.
    pub fn apply_to_bytes(
        &self,
        cpu: &Cpu,
        memory: MemoryId,
        bytes: &mut [u8],
        value: i128,
        pc: u64,
    ) -> Result<(), Misfit> {
        let mut units: Units = cpu.units_from_bytes(memory, bytes).take(self.length(cpu, memory) as usize).collect();
        self.apply(cpu, memory, &mut units, value, pc)?;
        let mut patched = Vec::new();
        cpu.units_to_bytes(memory, &units, &mut patched);
        bytes[..patched.len()].copy_from_slice(&patched);
        Ok(())
    }

    /// The addend that these bytes keep in place: the value that would have left them so at address zero.
    /// Where the formula cannot be undone, as when it takes half an address, the field is the addend itself.
    pub fn addend_in(&self, cpu: &Cpu, memory: MemoryId, bytes: &[u8]) -> i64 {
        let Some(field) = self.0.fields.first() else { return 0 };
        let place = |all, (piece, bits): (Piece, u128)| match piece {
            Piece::Field { field: 0, low, .. } => all | bits << low,
            _ => all,
        };
        let held = signed(pieces_in(&self.0.words, cpu, memory, bytes).into_iter().fold(0, place), field.size.width);
        field.formula.solve(held, 0).unwrap_or(held) as i64
    }

    /// The patch that, given an addend and address zero, does the inverse of [`Patch::addend_in`].
    pub fn for_addends(&self) -> Patch {
        let mut patch = self.clone();
        for field in &mut patch.0.fields {
            field.size.signedness = Signedness::Signed;
            if field.formula.solve(0, 0).is_none() {
                field.formula = Formula::VARIABLE;
            }
        }
        patch
    }

    /// Whether two patches accept the same values and write the same bits, on samples around
    /// every power of two and around the patch's own address.
    pub fn equivalent(&self, other: &Patch, cpu: &Cpu, memory: MemoryId) -> bool {
        self.equivalent_within(cpu.data_memory().address.max(cpu.code_memory().address), other, cpu, memory)
    }

    /// The same, for addresses of no more than so many bits.
    pub fn equivalent_within(&self, addresses: Width, other: &Patch, cpu: &Cpu, memory: MemoryId) -> bool {
        let key = ([self.clone(), other.clone()], memory, addresses);
        if let Some(&known) = cpu.equivalences.0.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return known;
        }
        // Patches that are nearly alike differ at the ends of their fields.
        let ends = [self, other].into_iter().flat_map(|patch| &patch.0.fields).map(|field| field.size.width - 1);
        let agree = |powers: &mut dyn Iterator<Item = Width>| self.agrees_around(powers, addresses, other, cpu, memory);
        let agrees = agree(&mut ends.filter(|&end| end < addresses))
            && (self.essence(cpu, memory) == other.essence(cpu, memory) || agree(&mut (0..addresses)));
        cpu.equivalences.0.write().unwrap_or_else(PoisonError::into_inner).insert(key, agrees);
        agrees
    }

    /// The fields, and for each bit in the order of memory the field and bit that it gets. Most patches that do
    /// the same differ only in how they group their words and sums, which this leaves out.
    fn essence(&self, cpu: &Cpu, memory: MemoryId) -> impl PartialEq {
        let (unit, mut bits) = (cpu.memories[memory].unit as usize, Vec::new());
        for word in &self.0.words {
            let own = Vec::from_iter(word.iter().rev().flat_map(|&piece| {
                (0..piece.width()).map(move |bit| match piece {
                    Piece::Field { field, low, .. } => Some((field, low + bit)),
                    Piece::Fixed { value, .. } => Some((usize::MAX, (value >> bit) as Width & 1)),
                    _ => None,
                })
            }));
            let units = Vec::from_iter(own.chunks(unit));
            for at in 0..units.len() {
                let part = units[cpu.endian.significance(at, units.len())];
                bits.extend(part.iter().copied().chain(std::iter::repeat(None)).take(unit));
            }
        }
        bits.truncate(bits.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        (self.0.fields.iter().map(|field| (tidied(&field.formula), field.size)).collect::<Vec<_>>(), bits)
    }

    fn agrees_around(
        &self,
        powers: impl Iterator<Item = Width>,
        addresses: Width,
        other: &Patch,
        cpu: &Cpu,
        memory: MemoryId,
    ) -> bool {
        let length = self.length(cpu, memory).max(other.length(cpu, memory)) as usize;
        let result = |patch: &Patch, value: i128, pc: u64| {
            let fitted = patch.fitted(cpu, memory, value, pc)?;
            let mut units = Units::from_elem(if pc == 0 { 0 } else { mask_u64(cpu.memories[memory].unit) }, length);
            patch.write(cpu, memory, &mut units, fitted, pc);
            Some(units)
        };
        let agree = |value: i128, pc: u64| {
            value < 0 || value as u128 > mask(addresses) || result(self, value, pc) == result(other, value, pc)
        };
        let elsewhere = 0x1234_5678_9abc_5670 & mask_u64(cpu.memories[memory].address.min(addresses));
        let is_relative = [self, other].iter().any(|patch| patch.0.is_relative(OperandId::FIRST));
        let powers = powers.flat_map(|power| [1 << power, -1 << power, 0x5555_5555_5555_5550 & mask(power) as i128]);
        powers.flat_map(|centre| [-4, -1, 0, 2, 8].map(|near| centre + near)).all(|distance| {
            agree(distance, elsewhere)
                && agree(distance, 0)
                && (!is_relative || agree(distance + i128::from(elsewhere), elsewhere))
        })
    }
}

/// The same formula with each sum written in one way.
fn tidied(formula: &Formula) -> Formula {
    formula.rewrite(&mut |part| {
        let [variable, pc, constant] = part.linear()?;
        let [variable, pc] = [(Formula::VARIABLE, variable), (Formula::Pc, pc)]
            .map(|(leaf, count)| leaf.with(Arithmetic::Multiply, count));
        Some(Formula::binary(Arithmetic::Add, variable, pc).with(Arithmetic::Add, constant))
    })
}

/// Each piece of some words, with the bits that it has in these bytes.
fn pieces_in(words: &[Vec<Piece>], cpu: &Cpu, memory: MemoryId, bytes: &[u8]) -> Vec<(Piece, u128)> {
    let (mut units, mut pieces) = (cpu.units_from_bytes(memory, bytes), Vec::new());
    for word in words {
        let count = word_width(word).div_ceil(cpu.memories[memory].unit) as usize;
        let mut bits = cpu.join_units(memory, &units.by_ref().take(count).collect::<Units>());
        for &piece in word.iter().rev() {
            pieces.push((piece, bits & mask(piece.width())));
            bits = bits.unbounded_shr(piece.width());
        }
    }
    pieces
}

impl NamedRelocation {
    /// Whether these bytes have the bits that the relocation asks for.
    pub fn suits(&self, cpu: &Cpu, memory: MemoryId, bytes: &[u8]) -> bool {
        let differs = |(piece, bits)| matches!(piece, Piece::Fixed { value, .. } if value != bits);
        self.required.is_empty() || !pieces_in(&self.required, cpu, memory, bytes).into_iter().any(differs)
    }

    /// The patch for an addend without the amount that other toolchains add; `None` for a hint.
    pub fn plain_patch(&self) -> Option<Patch> {
        Some(self.patch.clone()?.after(&Formula::VARIABLE.with(Arithmetic::Add, self.addend.into())))
    }
}
