//! Chooses the ELF number of each relocation.
//!
//! A patch that does what a named relocation does gets that number, so other toolchains understand it. Such a
//! toolchain may have no way to say "relative to the instruction before this one" except by pairing, so a patch
//! is also tried as the second half of a pair. What remains is numbered within the object, in its notes.

use isacc_cpu::{Arithmetic, Cpu, Formula, MemoryId, NamedRelocation, Patch};
use rustc_hash::FxHashMap;

use super::notes::Unnamed;
use crate::{Relocation, Section};

/// How many earlier relocations are tried as the first half of a pair.
const PAIRING_WINDOW: usize = 4;

#[derive(Clone, Copy)]
pub struct Numbered {
    pub number: u32,
    pub addend: i64,
    /// The symbol has to be a new label at this offset, where the first half of the pair is.
    pub partner: Option<u64>,
}

/// What is asked of a named relocation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Alone,
    Paired,
    /// It follows a relocation with this number, at this distance.
    After(u32, u64),
}

/// A named relocation's number, and what has to be added to the addend.
type Match = (u32, i64);

pub struct Numbering<'a> {
    cpu: &'a Cpu,
    /// That of the section in hand.
    memory: MemoryId,
    matches: FxHashMap<(&'a Patch, MemoryId, Role), Option<Match>>,
    own_numbers: FxHashMap<(&'a Patch, bool), u32>,
    pub unnamed: Vec<Unnamed>,
}

impl<'a> Numbering<'a> {
    pub fn new(cpu: &'a Cpu) -> Numbering<'a> {
        Numbering {
            cpu,
            memory: cpu.code,
            matches: FxHashMap::default(),
            own_numbers: FxHashMap::default(),
            unnamed: Vec::new(),
        }
    }

    pub fn section(&mut self, section: &'a Section) -> Result<Vec<Numbered>, String> {
        self.memory = section.kind.memory(self.cpu);
        let mut numbered = Vec::with_capacity(section.relocations.len());
        for (index, relocation) in section.relocations.iter().enumerate() {
            let role = if relocation.paired { Role::Paired } else { Role::Alone };
            let named = self.named(&relocation.patch, role).map(|(number, bias)| Numbered {
                number,
                addend: relocation.addend.wrapping_add(bias),
                partner: None,
            });
            numbered.push(
                match named.or_else(|| self.second_half(relocation, &section.relocations[..index], &numbered)) {
                    Some(found) => found,
                    None => Numbered { number: self.own_number(relocation)?, addend: relocation.addend, partner: None },
                },
            );
        }
        Ok(numbered)
    }

    fn named(&mut self, patch: &'a Patch, role: Role) -> Option<Match> {
        let relocations = &self.cpu.elf.relocations;
        *self.matches.entry((patch, self.memory, role)).or_insert_with(|| {
            // A patch that was read from an object has had the addend's convention applied already.
            let same = |named: &&NamedRelocation| named.patch.as_ref() == Some(patch) && named.addend != 0;
            let unchanged =
                relocations.iter().find(same).filter(|_| role == Role::Alone).map(|named| (named.number, 0));
            let similar = || relocations.iter().find(|named| serves(self.cpu, self.memory, named, patch, role));
            unchanged.or_else(|| similar().map(|named| (named.number, named.addend)))
        })
    }

    fn second_half(
        &mut self,
        second: &'a Relocation,
        earlier: &[Relocation],
        numbers: &[Numbered],
    ) -> Option<Numbered> {
        earlier.iter().zip(numbers).rev().take(PAIRING_WINDOW).find_map(|(first, numbered)| {
            if second.paired || (first.symbol, first.addend) != (second.symbol, second.addend) {
                return None;
            }
            let role = Role::After(numbered.number, second.offset.checked_sub(first.offset)?);
            let (number, _) = self.named(&second.patch, role)?;
            Some(Numbered { number, addend: 0, partner: Some(first.offset) })
        })
    }

    /// Counts down from the highest number that ELF32 holds, because toolchains count up from zero.
    fn own_number(&mut self, relocation: &'a Relocation) -> Result<u32, String> {
        let key = (&*relocation.patch, relocation.paired);
        if let Some(&number) = self.own_numbers.get(&key) {
            return Ok(number);
        }
        let taken = |number: &u32| self.cpu.elf.relocations.iter().any(|named| named.number == *number);
        let number = (1..self.unnamed.last().map_or(256, |last| last.number))
            .rfind(|number| !taken(number))
            .ok_or("it uses addresses in more than the 255 ways that an object can number")?;
        self.unnamed.push(Unnamed { number, paired: relocation.paired, patch: key.0.clone() });
        self.own_numbers.insert(key, number);
        Ok(number)
    }
}

fn serves(cpu: &Cpu, memory: MemoryId, named: &NamedRelocation, patch: &Patch, role: Role) -> bool {
    let distance = match (role, named.paired) {
        (Role::Alone, None) | (Role::Paired, Some(_)) => 0,
        (Role::After(first, distance), Some(partner)) if first == partner => distance,
        _ => return false,
    };
    let Some(expected) = named.patch.clone() else { return false };
    let mut expected = expected.after(&Formula::VARIABLE.with(Arithmetic::Add, named.addend.into()));
    let earlier = Formula::Pc.with(Arithmetic::Subtract, distance.into());
    for field in &mut expected.0.fields {
        field.formula = field.formula.rewrite(&mut |part| (*part == Formula::Pc).then(|| earlier.clone()));
    }
    expected.equivalent(patch, cpu, memory)
}

/// What a listing calls each relocation of a section.
pub fn relocation_names(cpu: &Cpu, section: &Section) -> Vec<String> {
    let name = |numbered: &Numbered| match cpu.elf.relocations.iter().find(|named| named.number == numbered.number) {
        Some(named) => named.name.clone(),
        None => "R_ISACC".into(),
    };
    Numbering::new(cpu).section(section).unwrap_or_default().iter().map(name).collect()
}
