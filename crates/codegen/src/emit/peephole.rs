//! Removes the moves between patterns that an accumulator, or a fixed address register, makes needless.
//!
//! Each pattern loads the accumulator and stores it back. When the next one wants that very
//! value, its load changes nothing, and then the store is often dead too.

use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::Line;
use crate::derive::{StepFacts, describe};
use crate::machine::same_argument;
use crate::memo::Memo;
use crate::pattern::{Source, Step};
use crate::registers::{Physical, RegisterSet};
use crate::target::Target;

/// What each instruction does, by the address of its rule and its operands.
pub type Facts = Memo<(usize, SmallVec<[Source; 4]>), Option<StepFacts>>;

fn facts_of(target: &Target, memo: &Facts, step: &Step) -> Option<StepFacts> {
    memo.get((Arc::as_ptr(&step.rule) as usize, step.sources.clone()), || {
        describe(&target.cpu, &target.registers, step.clone())
    })
}

pub fn tidy(target: &Target, memo: &Facts, lines: &mut Vec<Line>, scratch: &[Physical]) {
    let registers = &target.registers;
    if !target.repeats_moves {
        return;
    }
    let mut facts = lines
        .iter()
        .map(|line| if let Line::Step { step, .. } = line { facts_of(target, memo, step) } else { None })
        .collect_vec();
    for (index, line) in lines.iter().enumerate() {
        let is_guarded = index > 0 && facts[index - 1].is_some_and(|before| before.skips);
        if let Some(facts) = &mut facts[index] {
            facts.pure &= !is_guarded && !matches!(line, Line::Step { is_fixed: true, .. });
        }
    }
    let tracked = (registers.allocatable - scratch.iter().copied().collect::<RegisterSet>()) | registers.carriers;
    let mut kept = vec![true; lines.len()];
    let live_after = sweep(lines, &facts, tracked, &mut kept);
    skip_repeated_moves(lines, &facts, &live_after, &mut kept);
    let live_after = sweep(lines, &facts, tracked, &mut kept);
    skip_repeated_constants(lines, &facts, tracked, &live_after, &mut kept);
    sweep(lines, &facts, tracked, &mut kept);
    let mut kept = kept.into_iter();
    lines.retain(|_| kept.next().unwrap_or(true));
}

/// Drops the steps whose results are dead, and gives what is live after each line.
fn sweep(lines: &[Line], facts: &[Option<StepFacts>], tracked: RegisterSet, kept: &mut [bool]) -> Vec<RegisterSet> {
    let (mut live, mut live_after) = (tracked, vec![RegisterSet::EMPTY; lines.len()]);
    for index in (0..lines.len()).rev() {
        live_after[index] = live;
        match (&lines[index], facts[index]) {
            _ if !kept[index] => {}
            (Line::Passage { live: passed, .. }, _) => live = *passed,
            (Line::Step { .. }, Some(facts)) if facts.pure && (facts.writes - (tracked - live)).is_empty() => {
                kept[index] = false
            }
            // What may be skipped, or follows a jump that may be taken, cannot end a life.
            (Line::Step { .. }, Some(facts)) if !facts.pure && facts.controls => live |= facts.reads,
            (Line::Step { .. }, Some(facts)) => live = (live - facts.writes) | facts.reads,
            (Line::Label(_), _) => {}
            _ => live = tracked,
        }
    }
    live_after
}

fn skip_repeated_moves(lines: &[Line], facts: &[Option<StepFacts>], live_after: &[RegisterSet], kept: &mut [bool]) {
    // Each set holds registers that have one value.
    let mut equal: Vec<RegisterSet> = Vec::new();
    for index in 0..lines.len() {
        match (&lines[index], facts[index]) {
            (Line::Passage { clobbers: false, .. }, _) => {}
            _ if !kept[index] => {}
            (Line::Step { .. }, Some(facts)) => {
                let moves = facts.moves.filter(|_| facts.pure);
                let is_known =
                    |(to, from): (Physical, Physical)| equal.iter().any(|set| set.contains(to) && set.contains(from));
                if moves.is_some_and(|moves| is_known(moves) && !(facts.writes - moves.0).meets(live_after[index])) {
                    kept[index] = false;
                    continue;
                }
                equal.iter_mut().for_each(|set| *set = *set - facts.writes);
                equal.retain(|set| set.len() > 1);
                if let Some((to, from)) = moves.filter(|&(_, from)| !facts.writes.contains(from)) {
                    match equal.iter_mut().find(|set| set.contains(from)) {
                        Some(set) => *set |= to,
                        None => equal.push(RegisterSet::from(to) | from),
                    }
                }
            }
            _ => equal.clear(),
        }
    }
}

fn is_same_step(first: &Line, second: &Line) -> bool {
    let (Line::Step { step, arguments, .. }, Line::Step { step: other, arguments: others, .. }) = (first, second)
    else {
        return false;
    };
    Arc::ptr_eq(&step.rule, &other.rule) && arguments.iter().zip(others).all(|(own, other)| same_argument(own, other))
}

fn skip_repeated_constants(
    lines: &[Line],
    facts: &[Option<StepFacts>],
    tracked: RegisterSet,
    live_after: &[RegisterSet],
    kept: &mut [bool],
) {
    // Each step that read nothing, with the registers that still hold what it wrote.
    let mut loaded: Vec<(&Line, RegisterSet)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        match (line, facts[index]) {
            (Line::Passage { clobbers: false, .. }, _) => {}
            _ if !kept[index] => {}
            (Line::Step { .. }, Some(facts)) => {
                let is_constant = facts.pure && facts.reads.is_empty();
                let wanted = facts.writes - (tracked - live_after[index]);
                if is_constant
                    && loaded
                        .iter()
                        .any(|&(earlier, intact)| (wanted - intact).is_empty() && is_same_step(earlier, line))
                {
                    kept[index] = false;
                    continue;
                }
                loaded.iter_mut().for_each(|(_, intact)| *intact = *intact - facts.writes);
                loaded.retain(|(_, intact)| !intact.is_empty());
                loaded.extend(is_constant.then_some((line, facts.writes)));
            }
            _ => loaded.clear(),
        }
    }
}
