//! All that can be wrong with a program whose names are known.

mod infer;
mod linear;
mod matching;
mod show;

use isacc_source::Diagnostics;
use rustc_hash::FxHashMap;

use crate::graph;
use crate::tree::*;

pub fn check(program: &mut Program, diagnostics: &mut Diagnostics) {
    let mentions = mentions(program);
    infer::infer(program, &graph::components(&mentions), diagnostics);
    if !diagnostics.has_errors() {
        matching::decide_all(program, diagnostics);
        linear::check(program, diagnostics);
        find_early_reads(program, &mentions);
    }
}

/// For each top-level step, the steps that define what it mentions.
fn mentions(program: &Program) -> Vec<Vec<usize>> {
    let mut positions = FxHashMap::default();
    for (position, step) in program.steps.iter().enumerate() {
        positions.extend(step.bindings().iter().map(|binding| (binding.variable, position)));
    }
    let mentioned = |step: &Step| {
        let mut found = Vec::new();
        for expression in step.expressions() {
            expression.visit(&mut |part| found.extend(part.variable().and_then(|variable| positions.get(&variable))));
        }
        found
    };
    program.steps.iter().map(mentioned).collect()
}

/// Marks the globals that a step can reach before they are set. Whether it really reads them is known only as it runs.
fn find_early_reads(program: &mut Program, mentions: &[Vec<usize>]) {
    let mut marked = vec![false; mentions.len()];
    for (position, step) in program.steps.iter().enumerate() {
        if step.bindings().iter().any(|binding| program.variables[binding.variable].home == Home::Function) {
            continue;
        }
        for reached in graph::spread(mentions, &mut marked, mentions[position].clone()) {
            for binding in program.steps[reached].bindings() {
                let variable = &mut program.variables[binding.variable];
                variable.may_be_unset = reached >= position && variable.home == Home::Global;
            }
        }
    }
}
