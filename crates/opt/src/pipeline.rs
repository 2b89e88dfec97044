//! The order of the passes.
//!
//! Functions are optimized in parallel. A worker sees only functions that an earlier step
//! finished, so the result does not depend on the number of threads.

use cranelift_entity::SecondaryMap;
use isacc_ir::{
    Definition, Function, Inlining, Level, Linkage, Module, Operation, Signature, SymbolId, verify_function,
};
use rayon::prelude::*;

use crate::Options;
use crate::analysis::facts::Facts;
use crate::analysis::node::Inspect;
use crate::context::Context;
use crate::edit::copy::compact;
use crate::loops::{counting, hoist, increments, induction, keep_in_registers, reassociate, rotate, unroll};
use crate::lower::{arithmetic, switch};
use crate::memory::{dead_stores, forward, promote, split, waits};
use crate::program::inline::{Appetite, Inliner, Profile};
use crate::program::references::{self, CallGraph};
use crate::program::{arguments, library, lookup, summaries, variables};
use crate::scalar::{
    control, correlate, dead_code, duplicate_tails, flatten, narrow, propagate, range_checks, share, short_circuit,
    simplify, sink, tail_calls, thread, widen,
};

/// How many levels of nested loops get their induction variables reduced.
const LOOP_LEVELS: u32 = 4;

/// Runs passes in order, and tells whether any of them changed the function.
macro_rules! run {
    ($body:ident: $($pass:ident $(:: $entry:ident)?),+) => {
        $body.run_all(&[$((concat!(stringify!($pass) $(, "::", stringify!($entry))?), run!(@ $pass $($entry)?))),+])
    };
    (@ $pass:ident) => { $pass::run };
    (@ $pass:ident $entry:ident) => { $pass::$entry };
}

pub fn run(module: &mut Module, options: &Options) {
    for id in module.named_in_assembly() {
        module.symbols[id].used = true;
    }
    references::remove_unreachable(module);
    let mut program = Program { facts: variables::declared(module), module, options };
    let is_forced = |(_, function): (_, &Function)| function.attributes.inlining == Inlining::Always;
    if options.level == Level::None && !program.module.functions().any(is_forced) {
        program.each_function(|body| {
            enter_ssa(body);
            lower_plainly(body);
        });
    } else if options.level == Level::None {
        program.each_function(enter_ssa);
        program.inline(Appetite::Forced, false);
        program.each_function(lower_plainly);
    } else {
        program.each_function(enter_ssa);
        program.survey();
        program.inline(Appetite::at(options.level), true);
        // The second round sees the calls that became direct, and the callers that went away.
        program.survey();
        program.inline(Appetite::Shrinking, false);
        // A CPU without jump tables is too small to spend its data memory on these.
        if options.costs.indirect_jump.is_some() {
            lookup::run(program.module);
        }
        program.each_function(finish);
    }
    program.remove_inline_only();
}

/// The least that makes frames small.
fn enter_ssa(body: &mut Body) {
    run!(body: control);
    // After a long jump, variables must still be where they were.
    if !body.sets_jump {
        run!(body: split, promote);
    }
    tidy(body);
}

/// What the back end relies on.
fn lower_plainly(body: &mut Body) {
    run!(body: switch, arithmetic);
}

fn tidy(body: &mut Body) {
    run!(body: simplify, dead_code, control);
}

/// Makes a function as small as it gets, for the inliner to judge.
fn prepare_for_callers(body: &mut Body) {
    if body.sets_jump || body.options.level == Level::None {
        return;
    }
    // A pointer that was kept in a slot may have been all that pinned another.
    if run!(body: tail_calls::to_loop, waits, forward, widen, simplify, propagate) {
        tidy(body);
        run!(body: split, promote);
    }
    if run!(body: short_circuit, correlate, thread, dead_stores) {
        tidy(body);
    }
}

fn finish(body: &mut Body) {
    if body.sets_jump {
        return lower_plainly(body);
    }
    run!(body: waits, forward, widen, range_checks, share::heads, simplify, dead_code, control, flatten, control);
    let has_loops = body.context.flow(&body.function).has_cycle();
    if has_loops {
        run!(body: rotate, simplify, control, forward, reassociate, hoist, keep_in_registers, promote);
        tidy(body);
        // Unrolling an inner loop may make its indices constant, and the outer loop innermost.
        for _ in 0..2 {
            if run!(body: unroll::completely) {
                tidy(body);
                run!(body: split, promote, forward, simplify, hoist);
            }
        }
    }
    run!(body: control, forward, propagate, correlate, thread, dead_stores, narrow);
    tidy(body);
    if has_loops {
        if run!(body: counting::final_values, unroll::partly) {
            tidy(body);
        }
        for height in 0..LOOP_LEVELS {
            if body.run("induction", |function, context| induction::at_height(function, context, height)) {
                run!(body: simplify, dead_code, reassociate, hoist);
            }
        }
        run!(body: counting::remove_idle, unroll::in_pairs, control);
        if run!(body: thread::around_loops) {
            run!(body: propagate);
        }
    }
    run!(body: switch, arithmetic);
    tidy(body);
    match body.options.level {
        Level::Size => run!(body: share::tails, control),
        Level::Speed => run!(body: duplicate_tails) && run!(body: simplify, control),
        _ => false,
    };
    run!(body: sink, increments, dead_code, control, tail_calls::mark);
}

/// A function on its way through the passes.
struct Body<'a> {
    function: Function,
    context: Context<'a>,
    options: &'a Options,
    sets_jump: bool,
    /// The passes that have found nothing to do since the last change, and so are skipped.
    settled: Vec<&'static str>,
}

type Pass = fn(&mut Function, &Context) -> bool;

impl Body<'_> {
    fn run_all(&mut self, passes: &[(&'static str, Pass)]) -> bool {
        let mut changed = false;
        for &(name, pass) in passes {
            if !self.settled.contains(&name) {
                self.settled.push(name);
                changed |= self.run(name, pass);
            }
        }
        changed
    }

    fn run(&mut self, name: &str, pass: impl FnOnce(&mut Function, &Context) -> bool) -> bool {
        let blocks = self.function.blocks.len();
        let changed = pass(&mut self.function, &self.context);
        // A loop pass may add preheaders and then find nothing to do.
        if changed || self.function.blocks.len() != blocks {
            self.settled.clear();
        }
        if self.options.verify
            && let Err(fault) = verify_function(self.context.module, name, &self.function)
        {
            panic!("the pass `{name}` broke `{}`: {fault:#?}", self.context.module.symbols[self.context.symbol].name);
        }
        if let Some(dump) = self.options.dump.as_ref().filter(|_| changed) {
            dump(name, self.context.module, self.context.symbol, &self.function);
        }
        changed
    }
}

struct Program<'a> {
    module: &'a mut Module,
    options: &'a Options,
    facts: Facts,
}

impl Program<'_> {
    /// Works on some functions at once, and returns what `work` gave for each.
    fn in_parallel<T: Send>(&mut self, ids: &[SymbolId], work: impl Fn(&mut Body) -> T + Sync) -> Vec<T> {
        let mut take = |id: SymbolId| match &mut self.module.symbols[id].definition {
            Definition::Function(function) => {
                Some((id, std::mem::replace(&mut **function, Function::new(Signature::default()))))
            }
            _ => None,
        };
        let taken: Vec<(SymbolId, Function)> = ids.iter().filter_map(|&id| take(id)).collect();
        let finish = |(id, function): (SymbolId, Function)| {
            let sets_jump = function.holds(|operation| *operation == Operation::SetJump);
            let context = Context::new(self.module, &self.facts, self.options, id);
            let mut body = Body { function, context, options: self.options, sets_jump, settled: Vec::new() };
            let result = work(&mut body);
            (compact(&body.function), result)
        };
        let (functions, results): (Vec<Function>, Vec<T>) = taken.into_par_iter().map(finish).unzip();
        for (&id, function) in ids.iter().zip(functions) {
            self.module.symbols[id].definition = Definition::Function(Box::new(function));
        }
        results
    }

    fn each_function(&mut self, work: impl Fn(&mut Body) + Sync) {
        let ids: Vec<SymbolId> = self.module.functions().map(|(id, _)| id).collect();
        self.in_parallel(&ids, work);
    }

    /// Draws what conclusions it can from all uses of each symbol.
    fn survey(&mut self) {
        arguments::run(self.module);
        self.facts = variables::analyze(self.module, self.options);
        if self.options.builtins {
            library::summarize(self.module, &mut self.facts);
        }
    }

    /// Goes up the call graph: inlines, cleans up, and summarizes each function for its callers.
    fn inline(&mut self, appetite: Appetite, is_first_round: bool) {
        let graph = CallGraph::new(self.module);
        let mut profiles = SecondaryMap::new();
        for wave in &graph.waves {
            let inliner = Inliner { graph: &graph, profiles: &profiles, appetite };
            let results = self.in_parallel(wave, |body| {
                let nesting = inliner.run(&mut body.function, &body.context);
                let has_grown = body.run("inline", |_, _| nesting > 0);
                if has_grown {
                    enter_ssa(body);
                }
                if has_grown || is_first_round {
                    prepare_for_callers(body);
                }
                (nesting, (appetite != Appetite::Forced).then(|| summaries::summarize(&body.function, &body.context)))
            });
            for (&id, (nesting, effects)) in wave.iter().zip(results) {
                self.facts.effects[id] = effects.filter(|_| self.module.symbols[id].is_final()).unwrap_or_default();
                profiles[id] = Profile::of(self.module, id, nesting);
            }
        }
        references::remove_unreachable(self.module);
    }

    fn remove_inline_only(self) {
        for symbol in self.module.symbols.values_mut().filter(|symbol| symbol.linkage == Linkage::InlineOnly) {
            (symbol.linkage, symbol.definition) = (Linkage::External, Definition::Declared);
        }
        references::remove_unreachable(self.module);
    }
}
