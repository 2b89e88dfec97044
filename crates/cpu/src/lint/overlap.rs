//! Instructions that share bits.
//!
//! Sharing alone is no mistake: `nop` may be a special case of `add`. So for two rules whose
//! fixed bits agree, this looks for a witness: something that the assembler can make from one,
//! that the decoder takes for another, and that then behaves differently.

use std::collections::BTreeMap;
use std::sync::Arc;

use isacc_bits::{mask, mask_u64};
use isacc_source::Diagnostic;

use super::{Sample, scramble};
use crate::decode::{pack, unpack};
use crate::encode::word_width;
use crate::{Cpu, Decoder, Instruction, MemoryId, Outcome, Piece, RegisterId, Rule, State, Trap, execute};

/// Fillings of the free bits, and states to run each witness in.
const TRIES: u64 = 8;
/// Bounds on the work, for a description in which everything overlaps.
const MOST_PAIRS: usize = 100_000_000;
const MOST_WITNESSES: usize = 20_000;

pub const ADVICE: &str = "change the bits of one; or, if one is a special case, give the general one a form without it, \
    or a file without its register, as in `registers base = r0, _, r2..r7`";

/// Bits among a rule's first units, the first unit lowest.
#[derive(Clone, Copy, Default)]
pub struct Pattern {
    pub fixed: u128,
    /// Those, and the ones that the assembler writes as zero.
    pub written: u128,
    pub value: u128,
}

/// A rule's first units, the first lowest, with the given bits for each piece.
pub fn spread(cpu: &Cpu, rule: &Rule, of_piece: impl Fn(Piece) -> u128) -> u128 {
    let units = rule.encoding.words.iter().flat_map(|word| {
        let bits = word
            .iter()
            .fold(0, |bits: u128, &piece| bits.unbounded_shl(piece.width()) | of_piece(piece) & mask(piece.width()));
        cpu.split_units(cpu.code, bits, word_width(word))
    });
    pack(units, cpu.code_memory().unit)
}

impl Pattern {
    pub fn new(cpu: &Cpu, rule: &Rule) -> Pattern {
        let bits = |of_piece: fn(Piece) -> u128| spread(cpu, rule, of_piece);
        Pattern {
            fixed: bits(|piece| if matches!(piece, Piece::Fixed { .. }) { !0 } else { 0 }),
            written: bits(|piece| if matches!(piece, Piece::Fixed { .. } | Piece::Ignored { .. }) { !0 } else { 0 }),
            value: bits(|piece| if let Piece::Fixed { value, .. } = piece { value } else { 0 }),
        }
    }

    /// What two patterns have in common.
    fn shared(self, other: Pattern) -> Pattern {
        let same = !(self.value ^ other.value);
        Pattern { fixed: self.fixed & other.fixed & same, written: self.written & other.written & same, ..self }
    }

    /// Whether something written by this pattern can have the bits that the other fixes.
    fn can_pass_for(self, other: Pattern) -> bool {
        (self.value ^ other.value) & self.written & other.fixed == 0
    }
}

struct Group<'a> {
    shared: Pattern,
    members: Vec<(&'a Arc<Rule>, Pattern)>,
}

pub fn check(cpu: &Cpu, samples: &[Sample]) -> Vec<Diagnostic> {
    let groups: Vec<Group> = samples.iter().filter_map(|sample| group(cpu, sample)).collect();
    let mut search = Search { cpu, decoder: Decoder::new(cpu), witnesses: 0 };
    let mut found = Vec::new();
    for group in groups.iter().take(MOST_PAIRS / groups.len().max(1)) {
        let others = groups.iter().filter(|other| group.shared.can_pass_for(other.shared));
        let others = others.flat_map(|other| &other.members);
        found.extend(group.members.iter().find_map(|&(rule, own)| {
            let mut rivals =
                others.clone().filter(|(other, pattern)| !Arc::ptr_eq(rule, other) && own.can_pass_for(*pattern));
            rivals.find_map(|&(_, pattern)| search.witness(rule, own, pattern))
        }));
    }
    found
}

fn group<'a>(cpu: &Cpu, sample: &'a Sample) -> Option<Group<'a>> {
    let members: Vec<_> = sample.flats.iter().map(|rule| (rule, Pattern::new(cpu, rule))).collect();
    Some(Group { shared: members.iter().map(|&(_, pattern)| pattern).reduce(Pattern::shared)?, members })
}

struct Search<'a> {
    cpu: &'a Cpu,
    decoder: Decoder<'a>,
    witnesses: usize,
}

impl Search<'_> {
    fn witness(&mut self, rule: &Arc<Rule>, own: Pattern, rival: Pattern) -> Option<Diagnostic> {
        let (cpu, unit) = (self.cpu, self.cpu.code_memory().unit);
        if own.fixed.count_ones() > rival.fixed.count_ones() || self.witnesses >= MOST_WITNESSES {
            return None;
        }
        self.witnesses += 1;
        let address = (cpu.code_memory().size / 2) as u64 & !0xff;
        (0..TRIES).find_map(|attempt| {
            let noise = u128::from(scramble(attempt)) << 64 | u128::from(scramble(!attempt));
            let bits = own.value | rival.value | noise & !own.written & !rival.fixed;
            let units = unpack(bits, unit, self.decoder.longest());
            let meant = Instruction { rule: rule.clone(), arguments: cpu.arguments(rule, &units, address.into())? };
            let taken = self.decoder.decode(&units, address).filter(|taken| !Arc::ptr_eq(&taken.rule, rule))?;
            let is_special_case = rival.fixed != own.fixed && rival.fixed & own.fixed == own.fixed;
            let is_same_length = cpu.length(rule) == cpu.length(&taken.rule);
            let report = match (&rule.effect, &taken.rule.effect) {
                (Some(_), Some(_)) if behave_alike(cpu, [&meant, &taken], address) => return None,
                // A variant without an effect is only a way to write bits that something else may own.
                (None, _) if rule.is_variant || is_special_case && is_same_length => return None,
                (Some(_), Some(_)) => Diagnostic::error,
                _ => Diagnostic::warning,
            };
            let [meant_text, taken_text] = [&meant, &taken].map(|instruction| cpu.print(instruction, |_, _| None));
            let problem = report(rule.span, format!("encodings overlap: `{meant_text}` is decoded as `{taken_text}`"));
            Some(problem.note_at(taken.rule.span, "this is the other instruction").note(ADVICE))
        })
    }
}

pub fn behave_alike(cpu: &Cpu, instructions: [&Instruction; 2], address: u64) -> bool {
    cpu.length(&instructions[0].rule) == cpu.length(&instructions[1].rule)
        && (0..TRIES).all(|seed| {
            let [first, second] = instructions.map(|instruction| {
                let mut state = Scrambled { cpu, seed, registers: BTreeMap::new(), memory: BTreeMap::new() };
                let outcome = Outcome { extra_cycles: 0, ..execute(cpu, instruction, address, &mut state) };
                let is_changed = |&(register, value): &(RegisterId, u128)| value != state.initial(register);
                let registers: Vec<_> = state.registers.clone().into_iter().filter(is_changed).collect();
                (outcome, instruction.rule.delay, registers, state.memory)
            });
            first == second
        })
}

/// A state whose contents follow from a seed, and that remembers what is written. Seed 0 is all zeros.
struct Scrambled<'a> {
    cpu: &'a Cpu,
    seed: u64,
    registers: BTreeMap<RegisterId, u128>,
    memory: BTreeMap<(MemoryId, u64), u64>,
}

impl Scrambled<'_> {
    fn initial(&self, register: RegisterId) -> u128 {
        u128::from(scramble((self.seed, register)) * self.seed.min(1)) & mask(self.cpu.registers[register].width)
    }
}

impl State for Scrambled<'_> {
    fn register(&mut self, register: RegisterId) -> u128 {
        self.registers.get(&register).copied().unwrap_or_else(|| self.initial(register))
    }

    fn set_register(&mut self, register: RegisterId, value: u128) {
        self.registers.insert(register, value);
    }

    fn load(&mut self, memory: MemoryId, address: u64) -> Result<u64, Trap> {
        let initial = scramble((self.seed, memory, address)) & mask_u64(self.cpu.memories[memory].unit);
        Ok(self.memory.get(&(memory, address)).copied().unwrap_or(initial))
    }

    fn store(&mut self, memory: MemoryId, address: u64, unit: u64) -> Result<(), Trap> {
        self.memory.insert((memory, address), unit);
        Ok(())
    }
}
