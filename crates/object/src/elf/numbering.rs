//! Chooses the ELF number of each relocation.
//!
//! A patch that does what a named relocation does gets that number, so other toolchains understand it. Ours start
//! where the instruction does, and theirs may start at the field and count from there, so each is tried at every
//! place within the patch, with the addend that makes up the difference. Such a toolchain may have no way to say
//! "relative to the instruction before this one" except by pairing, so a patch is also tried as the second half of a
//! pair. What remains is numbered within the object, in its notes.

use std::rc::Rc;

use isacc_bits::Width;
use isacc_cpu::{Arithmetic, Cpu, Formula, MemoryId, NamedRelocation, Patch, Piece, RelocationKind};
use rustc_hash::FxHashMap;

use super::notes::Unnamed;
use crate::{Relocation, Section};

/// How many earlier relocations are tried as the first half of a pair.
const PAIRING_WINDOW: usize = 4;

/// Where addresses have 64 bits, a field that may be signed or not has to be called one or the other.
/// The two agree on addresses of this many bits.
const SHARED_BITS: Width = 31;

#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub number: u32,
    pub named: Option<&'a NamedRelocation>,
    pub offset: u64,
    pub addend: i64,
    /// The symbol has to be a new label at this offset, where the first half of the pair is.
    pub partner: Option<u64>,
}

/// What is asked of a named relocation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role<'a> {
    Alone(RelocationKind),
    Paired,
    /// It follows a relocation with this patch, at this distance.
    After(&'a Patch, u64),
}

/// A named relocation that does the work of a patch.
#[derive(Clone, Copy)]
struct Match<'a> {
    named: &'a NamedRelocation,
    /// What has to be added to the offset, and to the addend.
    shift: u64,
    bias: i64,
}

pub struct Numbering<'a> {
    cpu: &'a Cpu,
    /// That of the section in hand.
    memory: MemoryId,
    /// The best comes first.
    matches: FxHashMap<(&'a Patch, MemoryId, Role<'a>), Rc<[Match<'a>]>>,
    /// The same by the patch's address, since relocations share patches and these are slow to hash.
    shared_matches: FxHashMap<(*const Patch, MemoryId, Role<'a>), Rc<[Match<'a>]>>,
    own_numbers: FxHashMap<(&'a Patch, bool), u32>,
    pub unnamed: Vec<Unnamed>,
}

impl<'a> Numbering<'a> {
    pub fn new(cpu: &'a Cpu) -> Numbering<'a> {
        Numbering {
            cpu,
            memory: cpu.code,
            matches: FxHashMap::default(),
            shared_matches: FxHashMap::default(),
            own_numbers: FxHashMap::default(),
            unnamed: Vec::new(),
        }
    }

    pub fn section(&mut self, section: &'a Section) -> Result<Vec<Numbered<'a>>, String> {
        self.memory = section.kind.memory(self.cpu);
        let mut numbered = Vec::with_capacity(section.relocations.len());
        for (index, relocation) in section.relocations.iter().enumerate() {
            let role = if relocation.paired { Role::Paired } else { Role::Alone(relocation.kind) };
            let named = self.named(section, relocation, role).or_else(|| self.second_half(section, index, &numbered));
            numbered.push(match named {
                Some(found) => found,
                None => self.own(section, relocation)?,
            });
        }
        Ok(numbered)
    }

    fn named(&mut self, section: &Section, relocation: &'a Relocation, role: Role<'a>) -> Option<Numbered<'a>> {
        let (cpu, memory, patch) = (self.cpu, self.memory, &*relocation.patch);
        let matches = self.shared_matches.entry((patch, memory, role)).or_insert_with(|| {
            self.matches.entry((patch, memory, role)).or_insert_with(|| search(cpu, memory, patch, role).into()).clone()
        });
        matches.iter().find_map(|&Match { named, shift, bias }| {
            let (offset, addend) = (relocation.offset + shift, relocation.addend.wrapping_add(bias));
            let bytes = section.bytes.get(offset as usize * cpu.memories[memory].bytes_per_unit()..)?;
            let found = Numbered { number: named.number, named: Some(named), offset, addend, partner: None };
            named.suits(cpu, memory, bytes).then_some(found)
        })
    }

    fn second_half(&mut self, section: &'a Section, index: usize, numbers: &[Numbered<'a>]) -> Option<Numbered<'a>> {
        let second = &section.relocations[index];
        section.relocations[..index].iter().zip(numbers).rev().take(PAIRING_WINDOW).find_map(|(first, numbered)| {
            if second.paired || (first.symbol, first.addend, first.kind) != (second.symbol, second.addend, second.kind)
            {
                return None;
            }
            let role = Role::After(numbered.named?.patch.as_ref()?, second.offset.checked_sub(first.offset)?);
            Some(Numbered { addend: 0, partner: Some(first.offset), ..self.named(section, second, role)? })
        })
    }

    fn own(&mut self, section: &Section, relocation: &'a Relocation) -> Result<Numbered<'a>, String> {
        let &Relocation { offset, addend, kind, .. } = relocation;
        if !matches!(kind, RelocationKind::Address | RelocationKind::Jump) {
            return Err(format!(
                "the description has no `relocation` for the reference at `{}`+{offset:#x}",
                section.name
            ));
        }
        Ok(Numbered { number: self.own_number(relocation)?, named: None, offset, addend, partner: None })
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

fn plays(cpu: &Cpu, named: &NamedRelocation, role: Role) -> bool {
    match (role, named.paired) {
        (Role::Alone(kind), None) => {
            named.kind == kind || (named.kind, kind) == (RelocationKind::Address, RelocationKind::Jump)
        }
        (Role::Paired, Some(_)) => true,
        (Role::After(first, _), Some(partner)) => {
            cpu.elf.relocations.iter().any(|named| named.number == partner && named.patch.as_ref() == Some(first))
        }
        _ => false,
    }
}

fn search<'a>(cpu: &'a Cpu, memory: MemoryId, patch: &Patch, role: Role) -> Vec<Match<'a>> {
    let mut able = Vec::from_iter(cpu.elf.relocations.iter().filter(|named| plays(cpu, named, role)));
    able.sort_by_key(|named| named.kind == RelocationKind::Address);
    let (mut declared, mut worked_out) = (Vec::new(), Vec::new());
    let root = |patch: &Patch, pc: u64| patch.0.fields.first()?.formula.solve(0, pc.into());
    for (named, theirs) in able.into_iter().filter_map(|named| Some((named, named.patch.as_ref()?))) {
        // A patch that was read from an object has had the addend's convention applied already.
        declared.push(Match { named, shift: 0, bias: if theirs == patch { 0 } else { named.addend } });
        let room = patch.length(cpu, memory).checked_sub(theirs.length(cpu, memory));
        for shift in room.into_iter().flat_map(|room| 0..=room).filter(|_| matches!(role, Role::Alone(_))) {
            let bias = root(theirs, shift).zip(root(patch, 0)).map_or(0, |(theirs, ours)| theirs.wrapping_sub(ours));
            worked_out.push(Match { named, shift, bias: bias as i64 });
        }
    }
    let distance = if let Role::After(_, distance) = role { distance } else { 0 };
    let addresses = cpu.code_memory().address.max(cpu.data_memory().address);
    let within = |bits: Width| {
        let serves = |found: &Match| {
            found
                .seen_from(cpu, memory, distance)
                .is_some_and(|theirs| theirs.equivalent_within(bits, patch, cpu, memory))
        };
        Vec::from_iter(declared.iter().chain(&worked_out).copied().filter(serves))
    };
    let mut matches = within(addresses);
    if matches.is_empty() && addresses == u64::BITS {
        matches = within(SHARED_BITS);
    }
    matches.sort_by_key(|found| found.named.kind == RelocationKind::Address);
    matches
}

impl Match<'_> {
    /// What the named relocation does, as a patch that starts where ours does. `distance` is that to its first half.
    fn seen_from(&self, cpu: &Cpu, memory: MemoryId, distance: u64) -> Option<Patch> {
        let mut patch = self.named.patch.clone()?.after(&Formula::VARIABLE.with(Arithmetic::Add, self.bias.into()));
        let pc = Formula::Pc.with(Arithmetic::Add, i128::from(self.shift) - i128::from(distance));
        for field in &mut patch.0.fields {
            field.formula = field.formula.rewrite(&mut |part| (*part == Formula::Pc).then(|| pc.clone()));
        }
        let skipped = vec![Piece::Ignored { width: cpu.memories[memory].unit }];
        patch.0.words.splice(..0, std::iter::repeat_n(skipped, self.shift as usize));
        Some(patch)
    }
}

/// What a listing calls each relocation of a section.
pub fn relocation_names(cpu: &Cpu, section: &Section) -> Vec<String> {
    let name = |numbered: &Numbered| numbered.named.map_or_else(|| "R_ISACC".into(), |named| named.name.clone());
    Numbering::new(cpu).section(section).unwrap_or_default().iter().map(name).collect()
}
