//! The order of the passes.
//!
//! Functions are optimized in parallel. A worker sees only functions that an earlier step
//! finished, so the result does not depend on the number of threads.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Definition, Function, Level, Linkage, Module, Operation, Signature, SymbolId};
use rayon::prelude::*;

use crate::Options;
use crate::analysis::effects::Effects;
use crate::context::{Context, Facts};
use crate::edit::copy::compact;
use crate::lower::{arithmetic, switch};
use crate::program::inline::{Appetite, Inliner, Profile};
use crate::program::references::{self, CallGraph};
use crate::program::variables;
use crate::scalar::{control, dead_code, promote, propagate, simplify, split};

/// Runs passes in order, and tells whether any of them changed the function.
macro_rules! run {
    ($body:ident: $($pass:ident),+) => { [$($body.run(stringify!($pass), $pass::run)),+].contains(&true) };
}

pub fn run(module: &mut Module, options: &Options) {
    references::mark_named_in_assembly(module);
    references::remove_unreachable(module);
    let mut program = Program { facts: variables::declared(module), module, options };
    program.each_function(enter_ssa);
    if options.level == Level::None {
        program.inline(Appetite::Forced, enter_ssa);
        program.each_function(|body| _ = run!(body: switch, arithmetic));
    } else {
        program.facts = variables::analyze(program.module, options);
        program.inline(Appetite::at(options.level), |body| {
            enter_ssa(body);
            run!(body: propagate, simplify, dead_code, control);
        });
        program.each_function(|body| _ = run!(body: switch, arithmetic, simplify, dead_code, control));
    }
    program.finish();
}

/// The least that makes frames small.
fn enter_ssa(body: &mut Body) {
    run!(body: control);
    // After a long jump, variables must still be where they were.
    if !body.sets_jump {
        run!(body: split, promote);
    }
    run!(body: simplify, dead_code, control);
}

/// A function on its way through the passes.
struct Body<'a> {
    function: Function,
    context: Context<'a>,
    options: &'a Options,
    sets_jump: bool,
}

impl Body<'_> {
    fn run(&mut self, name: &str, pass: impl FnOnce(&mut Function, &Context) -> bool) -> bool {
        let changed = pass(&mut self.function, &self.context);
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
            let sets_jump = references::holds(&function, |operation| *operation == Operation::SetJump);
            let context = Context::new(self.module, &self.facts, self.options, id);
            let mut body = Body { function, context, options: self.options, sets_jump };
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
        let ids: Vec<SymbolId> = references::functions(self.module).map(|(id, _)| id).collect();
        self.in_parallel(&ids, work);
    }

    /// Goes up the call graph: inlines, cleans up, and summarizes each function for its callers.
    fn inline(&mut self, appetite: Appetite, clean_up: fn(&mut Body)) {
        let graph = CallGraph::new(self.module);
        let mut profiles = SecondaryMap::new();
        for wave in &graph.waves {
            let inliner = Inliner { graph: &graph, profiles: &profiles, appetite };
            let summaries = self.in_parallel(wave, |body| {
                if body.run("inline", |function, context| inliner.run(function, context))
                    || appetite != Appetite::Forced
                {
                    clean_up(body);
                }
                (appetite != Appetite::Forced).then(|| Effects::of(&body.function, &body.context))
            });
            for (&id, effects) in wave.iter().zip(summaries) {
                let is_final = !matches!(self.module.symbols[id].linkage, Linkage::Weak | Linkage::InlineOnly);
                self.facts.effects[id] = effects.filter(|_| is_final).unwrap_or_default();
                profiles[id] = Profile::of(self.module, id);
            }
        }
        references::remove_unreachable(self.module);
    }

    fn finish(self) {
        for symbol in self.module.symbols.values_mut().filter(|symbol| symbol.linkage == Linkage::InlineOnly) {
            (symbol.linkage, symbol.definition) = (Linkage::External, Definition::Declared);
        }
        references::remove_unreachable(self.module);
    }
}
