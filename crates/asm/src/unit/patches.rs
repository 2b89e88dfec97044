//! Makes each distinct patch once, and joins neighbours that another toolchain names as one relocation.

use std::sync::Arc;

use isacc_bits::Width;
use isacc_cpu::{Arithmetic, Cpu, Field, Formula, MemoryId, OperandId, Patch, Piece, Rule};
use isacc_object::Relocation;
use rustc_hash::FxHashMap;

/// Rules and patches are told apart by address, so they must outlive this.
pub struct Patches<'a> {
    cpu: &'a Cpu,
    operands: FxHashMap<(*const Rule, OperandId), FxHashMap<Formula, Arc<Patch>>>,
    data: FxHashMap<(Width, Formula), Arc<Patch>>,
    joined: FxHashMap<[*const Patch; 2], Option<Arc<Patch>>>,
}

impl<'a> Patches<'a> {
    pub fn new(cpu: &'a Cpu) -> Patches<'a> {
        Patches { cpu, operands: FxHashMap::default(), data: FxHashMap::default(), joined: FxHashMap::default() }
    }

    pub fn of_operand(&mut self, rule: &Arc<Rule>, operand: OperandId, formula: &Formula) -> Arc<Patch> {
        let known = self.operands.entry((Arc::as_ptr(rule), operand)).or_default();
        known.get(formula).cloned().unwrap_or_else(|| {
            let patch = Arc::new(Patch::of_operand(rule, operand, formula));
            known.insert(formula.clone(), patch.clone());
            patch
        })
    }

    pub fn of_data(&mut self, width: Width, formula: &Formula) -> Arc<Patch> {
        self.data.entry((width, formula.clone())).or_insert_with(|| Arc::new(Patch::of_data(width, formula))).clone()
    }

    /// Joins the last two relocations, if a named one does the work of both.
    pub fn merge_last(&mut self, memory: MemoryId, relocations: &mut Vec<Relocation>) {
        if let [.., first, second] = &mut relocations[..]
            && (first.symbol, first.addend, first.paired) == (second.symbol, second.addend, false)
            && (first.kind == second.kind || second.kind == isacc_cpu::RelocationKind::Jump)
            && first.offset + first.patch.length(self.cpu, memory) == second.offset
            && let Some(patch) = self.join(memory, &first.patch, &second.patch)
        {
            first.patch = patch;
            relocations.pop();
        }
    }

    fn join(&mut self, memory: MemoryId, first: &Arc<Patch>, second: &Arc<Patch>) -> Option<Arc<Patch>> {
        let cpu = self.cpu;
        let joined = self.joined.entry([first, second].map(Arc::as_ptr)).or_insert_with(|| {
            let whole = concatenate(first, first.length(cpu, memory), second);
            let mut named = cpu.elf.relocations.iter().filter_map(|named| named.plain_patch());
            let is_same = |named: Patch| {
                named.length(cpu, memory) == whole.length(cpu, memory) && named.equivalent(&whole, cpu, memory)
            };
            named.any(is_same).then(|| Arc::new(whole))
        });
        joined.clone()
    }
}

/// One patch that does the work of `first` and of `second`, which starts `distance` units later.
fn concatenate(first: &Patch, distance: u64, second: &Patch) -> Patch {
    let mut whole = first.0.clone();
    let renumber = |&piece: &Piece| match piece {
        Piece::Field { field, low, width } => Piece::Field { field: field + first.0.fields.len(), low, width },
        other => other,
    };
    whole.words.extend(second.0.words.iter().map(|word| word.iter().map(renumber).collect()));
    let mut later_pc =
        |part: &Formula| (*part == Formula::Pc).then(|| Formula::Pc.with(Arithmetic::Add, distance.into()));
    whole.fields.extend(
        second.0.fields.iter().map(|field| Field { formula: field.formula.rewrite(&mut later_pc), ..field.clone() }),
    );
    Patch(whole)
}
