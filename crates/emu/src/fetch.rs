//! Decodes instructions from memory and keeps them until the program overwrites one.
//!
//! Such a store discards everything that was decoded or translated. The instruction that it hit is
//! decoded afresh from then on, so a program that keeps patching itself pays for that only once.

use isacc_bits::mask_u64;
use isacc_cpu::{Board, Cpu, Decoder, Instruction, Units};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::Memories;
use crate::{BadAccess, Fault};

/// Far more than a program uses, unless it has strayed into empty memory where zeros are instructions.
const MOST_KEPT: usize = 900_000;

#[derive(Clone)]
pub struct Fetched {
    pub instruction: Instruction,
    pub address: u64,
    pub next: u64,
}

pub struct Fetcher<'a> {
    cpu: &'a Cpu,
    decoder: Decoder<'a>,
    unmapped_is_zero: bool,
    kept: FxHashMap<u64, Fetched>,
    /// Addresses of units that were overwritten after they had been decoded.
    patched: FxHashSet<u64>,
    /// Addresses of instructions that are never kept.
    pub breakpoints: FxHashSet<u64>,
}

impl<'a> Fetcher<'a> {
    pub fn new(cpu: &'a Cpu, board: &Board) -> Fetcher<'a> {
        let (decoder, unmapped_is_zero) = (Decoder::new(cpu), board.unmapped_is_zero);
        Fetcher {
            cpu,
            decoder,
            unmapped_is_zero,
            kept: FxHashMap::default(),
            patched: FxHashSet::default(),
            breakpoints: FxHashSet::default(),
        }
    }

    fn addresses(&self, start: u64, count: u64) -> impl Iterator<Item = u64> + Clone + use<> {
        let size = self.cpu.code_memory().size;
        (0..count).map(move |index| ((u128::from(start) + u128::from(index)) % size) as u64)
    }

    /// As many units as the longest instruction has, or as there are.
    pub fn units(&self, memories: &Memories, address: u64) -> Units {
        let unit = |address| memories.unit(self.cpu.code, address).or(self.unmapped_is_zero.then_some(0));
        self.addresses(address, self.decoder.longest() as u64).map_while(unit).collect()
    }

    pub fn decode(&self, memories: &Memories, address: u64) -> Result<Fetched, Fault> {
        let units = self.units(memories, address);
        if units.is_empty() {
            return Err(Fault::Memory(Some((BadAccess::Fetch, self.cpu.code, address))));
        }
        let instruction = self.decoder.decode(&units, address).ok_or(Fault::Illegal)?;
        let next = address.wrapping_add(self.cpu.length(&instruction.rule)) & mask_u64(self.cpu.code_memory().address);
        Ok(Fetched { instruction, address, next })
    }

    pub fn fetch(&mut self, memories: &mut Memories, address: u64) -> Result<Fetched, Fault> {
        if let Some(fetched) = self.kept.get(&address) {
            return Ok(fetched.clone());
        }
        let fetched = self.decode(memories, address)?;
        let addresses = self.addresses(address, self.cpu.length(&fetched.instruction.rule));
        let is_stable = |address| memories.unit(self.cpu.code, address).is_some() && !self.patched.contains(&address);
        if addresses.clone().all(is_stable) && !self.breakpoints.contains(&address) {
            addresses.for_each(|address| memories.mark(self.cpu.code, address));
            self.kept.insert(address, fetched.clone());
        }
        Ok(fetched)
    }

    /// The instruction at an address, if a change to it will be noticed.
    pub fn fetch_stable(&mut self, memories: &mut Memories, address: u64) -> Option<Fetched> {
        self.fetch(memories, address).ok().filter(|_| self.kept.contains_key(&address))
    }

    /// Whether a unit may be part of an instruction that is kept.
    pub fn may_hold(&self, address: u64) -> bool {
        (0..self.decoder.longest() as u64).any(|back| self.kept.contains_key(&address.wrapping_sub(back)))
    }

    pub fn is_full(&self) -> bool {
        self.kept.len() >= MOST_KEPT
    }

    pub fn forget(&mut self, memories: &mut Memories, patched: impl IntoIterator<Item = u64>) {
        self.kept = FxHashMap::default();
        self.patched.extend(patched);
        memories.clear_marks();
    }
}
