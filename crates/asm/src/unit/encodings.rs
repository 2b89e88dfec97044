//! Remembers the bits of lines that name no symbol and are the same at any address.

use isacc_cpu::Cpu;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::step::Candidate;

#[derive(Default)]
pub struct Encodings {
    by_text: FxHashMap<SmallVec<[u8; 32]>, Encoded>,
    pub units: Vec<u64>,
}

/// Where a line's units are among the [`Encodings`].
#[derive(Clone, Copy)]
pub struct Encoded {
    pub start: u32,
    pub end: u32,
    /// The lengths of its instructions, joined by `|`.
    pub lengths: u32,
}

impl Encodings {
    pub fn find(&self, text: &str) -> Option<Encoded> {
        self.by_text.get(text.as_bytes()).copied()
    }

    pub fn add(&mut self, cpu: &Cpu, text: &str, candidate: &Candidate) -> Option<Encoded> {
        let is_whole = candidate.guards.is_empty() && candidate.literals.is_empty() && !candidate.steps.is_empty();
        let (start, mut lengths) = (self.units.len().try_into().ok().filter(|_| is_whole)?, 0);
        for step in &candidate.steps {
            let units = step.constant_units(cpu)?;
            lengths |= units.len() as u32;
            self.units.extend_from_slice(&units);
        }
        let encoded = Encoded { start, end: self.units.len().try_into().ok()?, lengths };
        self.by_text.insert(SmallVec::from_slice(text.as_bytes()), encoded);
        Some(encoded)
    }
}
