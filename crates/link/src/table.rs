//! The global offset table. A static program needs none of its own, but position-independent objects load
//! addresses from one; the linker fills it, so it is constant.

use isacc_cpu::{Cpu, RelocationKind};
use isacc_object::SectionKind;
use rustc_hash::FxHashMap;

use crate::layout::{Address, Layout};
use crate::resolve::{Piece, Resolved, Target};

/// A symbol, and whether its word holds a distance from the thread register and not an address.
type Entry = (Target, bool);

pub struct Table {
    offsets: FxHashMap<Entry, u64>,
}

fn entry(target: Target, kind: RelocationKind) -> Option<Entry> {
    use RelocationKind::{Table, TableOffset, ThreadTable};
    matches!(kind, Table | TableOffset | ThreadTable).then_some((target, kind == ThreadTable))
}

fn word_units(cpu: &Cpu) -> u64 {
    cpu.word.div_ceil(cpu.data_memory().unit).into()
}

impl Table {
    /// Adds a piece for the table, if anything refers to one.
    pub fn add_to(resolved: &mut Resolved) -> Table {
        let (mut offsets, word) = (FxHashMap::default(), word_units(resolved.cpu));
        let mut first_user = None;
        for piece in resolved.pieces.values() {
            for entry in piece.relocations.iter().filter_map(|each| entry(resolved.target(piece, each), each.kind)) {
                let next = offsets.len() as u64 * word;
                offsets.entry(entry).or_insert(next);
                first_user.get_or_insert(piece.object);
            }
        }
        if let Some(object) = first_user {
            let piece = Piece::blank(object, ".got", SectionKind::ReadOnly, offsets.len() as u64 * word, word);
            resolved.table = Some(resolved.pieces.push(piece));
        }
        Table { offsets }
    }

    pub fn fill(&self, resolved: &Resolved, layout: &Layout, contents: &mut [u8]) {
        let cpu = resolved.cpu;
        for (&(target, is_distance), &offset) in &self.offsets {
            let origin = if is_distance { layout.thread_pointer } else { 0 };
            let value = layout.target(resolved, target).map_or(0, |address| address.value.wrapping_sub(origin));
            let mut bytes = Vec::new();
            cpu.units_to_bytes(
                cpu.data,
                &Vec::from_iter(cpu.split_units(cpu.data, value.into(), cpu.word)),
                &mut bytes,
            );
            contents[offset as usize * cpu.data_memory().bytes_per_unit()..][..bytes.len()].copy_from_slice(&bytes);
        }
    }

    /// What a relocation of this kind takes for a symbol at this address, or why it has nothing.
    pub fn value(
        &self,
        resolved: &Resolved,
        layout: &Layout,
        kind: RelocationKind,
        target: Target,
        address: Address,
    ) -> Result<i128, &'static str> {
        let holder = address.section.map(|index| &layout.outputs[index]);
        if kind.is_thread_local() && holder.is_some_and(|output| !output.is_thread_local()) {
            return Err("is used as a thread-local variable, and is not one");
        }
        let Some((piece, entry)) = resolved.table.zip(entry(target, kind)) else {
            let whole = if holder.is_some() { address.value.into() } else { i128::from(address.value as i64) };
            return Ok(whole - if kind == RelocationKind::Thread { layout.thread_pointer.into() } else { 0 });
        };
        let start = layout.addresses[piece].ok_or("needs the section `.got`, which was discarded")?.value;
        Ok(i128::from(self.offsets[&entry]) + if kind == RelocationKind::TableOffset { 0 } else { start.into() })
    }
}
