//! What was derived, as bytes, so that a large CPU is derived only once.
//!
//! The bytes are for this very build and this very description. Whoever keeps them must see to that.

use std::sync::Arc;

use isacc_bits::Resize;
use isacc_cpu::{Cpu, Rule, RuleId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::derive::{Derived, Linkage, Lists, Origins};
use crate::pattern::{Cost, Operand, Pattern, Source, Step, Tree};
use crate::registers::RegisterSet;

#[derive(Serialize, Deserialize)]
struct SavedPattern {
    /// Each rule is an index into those that are saved.
    steps: Vec<(usize, Vec<Source>)>,
    operands: Vec<Operand>,
    results: Vec<u8>,
    tree: Tree,
    target: Option<Tree>,
    carriers: RegisterSet,
    measures: (u32, u64, u32, Cost),
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// Each instruction, followed by its choices.
    rules: Vec<Vec<u32>>,
    patterns: Vec<SavedPattern>,
    linkage: Option<Linkage>,
    first_return_slot: Option<u64>,
    lists: Option<([usize; 2], bool)>,
    tolerates_misalignment: bool,
    repeats_moves: bool,
    code_alignment: u64,
    half_is_signed: Option<bool>,
}

pub fn save(derived: &Derived, origins: &Origins) -> Option<Vec<u8>> {
    let (mut rules, mut indices) = (Vec::new(), FxHashMap::default());
    let mut index = |rule: &Arc<Rule>| {
        let origin = origins.get(&Arc::as_ptr(rule).addr())?;
        Some(*indices.entry(origin).or_insert_with(|| {
            rules.push(origin.iter().map(|id| id.as_u32()).collect());
            rules.len() - 1
        }))
    };
    let lists =
        derived.lists.as_ref().and_then(|lists| Some(([index(&lists.push)?, index(&lists.pop)?], lists.returns)));
    let pattern = |pattern: &Pattern| {
        Some(SavedPattern {
            steps: pattern
                .steps
                .iter()
                .map(|step| Some((index(&step.rule)?, step.sources.to_vec())))
                .collect::<Option<_>>()?,
            operands: pattern.operands.to_vec(),
            results: pattern.results.to_vec(),
            tree: pattern.tree.clone(),
            target: pattern.target.clone(),
            carriers: pattern.carriers,
            measures: (pattern.cycles, pattern.length, pattern.bytes, pattern.oddity),
        })
    };
    let patterns = derived.patterns.iter().map(pattern).collect::<Option<_>>()?;
    let Derived { linkage, first_return_slot, tolerates_misalignment, repeats_moves, code_alignment, half, .. } =
        *derived;
    let half_is_signed = half.map(|half| half == Resize::SignExtend);
    postcard::to_allocvec(&Saved {
        rules,
        patterns,
        linkage,
        first_return_slot,
        lists,
        tolerates_misalignment,
        repeats_moves,
        code_alignment,
        half_is_signed,
    })
    .ok()
}

pub fn restore(cpu: &Cpu, bytes: &[u8]) -> Option<Derived> {
    let saved: Saved = postcard::from_bytes(bytes).ok()?;
    let flatten = |ids: &Vec<u32>| {
        let ids: Vec<RuleId> = ids.iter().copied().map(RuleId::from_u32).collect();
        ids.split_first()
            .filter(|_| ids.iter().all(|&id| cpu.rules.is_valid(id)))
            .map(|(&rule, choices)| cpu.flatten(rule, choices))
    };
    let rules: Vec<Arc<Rule>> = saved.rules.par_iter().map(flatten).collect::<Option<_>>()?;
    let step =
        |(rule, sources): (usize, Vec<Source>)| Some(Step { rule: rules.get(rule)?.clone(), sources: sources.into() });
    let pattern = |SavedPattern {
                       steps,
                       operands,
                       results,
                       tree,
                       target,
                       carriers,
                       measures: (cycles, length, bytes, oddity),
                   }| {
        let steps = steps.into_iter().map(step).collect::<Option<_>>()?;
        Some(Pattern {
            steps,
            operands: operands.into(),
            results: results.into(),
            tree,
            target,
            carriers,
            cycles,
            length,
            bytes,
            oddity,
        })
    };
    Some(Derived {
        patterns: saved.patterns.into_iter().map(pattern).collect::<Option<_>>()?,
        linkage: saved.linkage,
        first_return_slot: saved.first_return_slot,
        lists: saved.lists.and_then(|([push, pop], returns)| {
            Some(Lists { push: rules.get(push)?.clone(), pop: rules.get(pop)?.clone(), returns })
        }),
        tolerates_misalignment: saved.tolerates_misalignment,
        repeats_moves: saved.repeats_moves,
        code_alignment: saved.code_alignment,
        half: saved.half_is_signed.map(|is_signed| if is_signed { Resize::SignExtend } else { Resize::ZeroExtend }),
    })
}
