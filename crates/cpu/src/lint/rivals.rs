//! Finds out, as code is assembled, whether its bits would run as another instruction.
//!
//! Nothing makes people run the checks on a description, and those look only at samples. Most flat
//! rules have no rival, one that could win their bits, and then an instruction costs one look-up.

use std::sync::Arc;

use isacc_bits::mask;
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::overlap::{ADVICE, Pattern, behave_alike, spread};
use crate::decode::{MOST_POSSIBLE, fixed_width, pack, unpack};
use crate::{Cpu, Decoder, Instruction, OperandId, Piece, Rule};

pub struct Rivals<'a> {
    cpu: &'a Cpu,
    decoder: Decoder<'a>,
    /// By the address of a flat rule.
    known: FxHashMap<usize, Known>,
}

struct Known {
    /// Keeps its address from being used again.
    rule: Arc<Rule>,
    rivals: Vec<Pattern>,
    /// One warning says enough about a rule.
    has_warned: bool,
}

impl<'a> Rivals<'a> {
    pub fn new(cpu: &'a Cpu) -> Rivals<'a> {
        Rivals { cpu, decoder: Decoder::new(cpu), known: FxHashMap::default() }
    }

    /// An error if the `units` of a flat rule at `address` are decoded as something that behaves differently.
    /// It is a warning if that depends on the `open` operands, which a linker fills in, or on the code that follows.
    pub fn check(
        &mut self,
        rule: &Arc<Rule>,
        units: &[u64],
        open: &[OperandId],
        address: u64,
        span: Span,
    ) -> Option<Diagnostic> {
        let (cpu, decoder) = (self.cpu, &self.decoder);
        let entry = self.known.entry(Arc::as_ptr(rule).addr());
        let Known { rule, rivals, has_warned } = entry.or_insert_with(|| Known {
            rule: rule.clone(),
            rivals: rivals_of(cpu, decoder, rule),
            has_warned: false,
        });
        if rivals.is_empty() {
            return None;
        }
        let (unit, unknown) = (cpu.code_memory().unit, unknown_bits(cpu, rule, open));
        let bits = pack(units.iter().copied(), unit);
        let possible = rivals.iter().filter(|rival| (bits ^ rival.value) & rival.fixed & !unknown == 0);
        let misreadings = possible.filter(|rival| !*has_warned || rival.fixed & unknown == 0).filter_map(|rival| {
            let mut witness = unpack((bits ^ rival.value) & rival.fixed, unit, decoder.longest());
            witness.iter_mut().zip(units).for_each(|(change, unit)| *change ^= unit);
            Some((rival.fixed & unknown != 0, misreading(cpu, decoder, rule, &witness, address)?))
        });
        let (is_doubt, instructions) = misreadings.min_by_key(|&(is_doubt, _)| is_doubt)?;
        let [meant, taken] = instructions.each_ref().map(|instruction| cpu.print(instruction, |_, _| None));
        *has_warned |= is_doubt;
        let problem = if is_doubt {
            Diagnostic::warning(span, format!("once linked, this may be `{meant}`, which would run as `{taken}`"))
        } else {
            Diagnostic::error(span, format!("`{meant}` would run as `{taken}`, which has the same bits"))
        };
        Some(problem.note_at(rule.span, "the encodings overlap here").note(ADVICE))
    }
}

/// The other flat rules that can have the bits of this one, and fix as many.
fn rivals_of(cpu: &Cpu, decoder: &Decoder, rule: &Arc<Rule>) -> Vec<Pattern> {
    let own = Pattern::new(cpu, rule);
    let [value, written] = [own.value, own.written].map(|bits| unpack(bits, cpu.code_memory().unit, decoder.longest()));
    let possible = decoder.possible(&value, &written);
    let can_win = |other: &&Arc<Rule>| !Arc::ptr_eq(other, rule) && fixed_width(other) >= fixed_width(rule);
    // A pattern that fixes nothing stands for all those that were not listed.
    let rest = (possible.len() >= MOST_POSSIBLE).then(Pattern::default);
    possible.iter().filter(can_win).map(|other| Pattern::new(cpu, other)).chain(rest).collect()
}

/// The bits of the open operands, and all after the instruction.
fn unknown_bits(cpu: &Cpu, rule: &Rule, open: &[OperandId]) -> u128 {
    let of_piece = |piece| match piece {
        Piece::Field { field, .. } if open.contains(&rule.encoding.fields[field].operand) => u128::MAX,
        _ => 0,
    };
    let fields = if open.is_empty() { 0 } else { spread(cpu, rule, of_piece) };
    fields | !mask(rule.encoding.width())
}

/// What some units mean by this rule, and what they are decoded as, if the two behave differently.
fn misreading(cpu: &Cpu, decoder: &Decoder, rule: &Arc<Rule>, units: &[u64], address: u64) -> Option<[Instruction; 2]> {
    let taken = decoder.decode(units, address).filter(|taken| !Arc::ptr_eq(&taken.rule, rule))?;
    let meant = Instruction { rule: rule.clone(), arguments: cpu.arguments(rule, units, address.into())? };
    // Without an effect, a rule is only a way to write bits.
    let is_wrong =
        rule.effect.is_some() && taken.rule.effect.is_some() && !behave_alike(cpu, [&meant, &taken], address);
    is_wrong.then_some([meant, taken])
}
