//! Compiles a module: finds the helpers that it needs, then compiles callees before their callers,
//! so that a call need not assume the worst about registers.

use cranelift_entity::SecondaryMap;
use isacc_asm::{Item, Name};
use isacc_ir::{Definition, Linkage, Module, Operation, Symbol, SymbolId};
use isacc_source::Diagnostics;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::back_end::BackEnd;
use crate::calls::Calls;
use crate::function::{Compiled, Lowered, Shared};
use crate::registers::RegisterSet;
use crate::subject::Subject;
use crate::target::Target;
use crate::{Library, Options, sections};

/// Whether generated code may call a function of this name that the IR does not mention.
pub fn is_helper(name: &str) -> bool {
    matches!(name, "memcpy" | "memset") || name.starts_with("__")
}

/// Compiles an optimized module. Helpers that `library` supplies are added to it. An internal
/// function that has a helper's name serves as that helper, so keep those that [`is_helper`] names.
pub fn generate(
    back_end: &BackEnd,
    module: &mut Module,
    options: &Options,
    library: &mut dyn Library,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Item>> {
    let (target, snippets) = (&back_end.target, back_end.snippets(options.level, options.extents.clone()));
    let shared = Shared {
        snippets: &snippets,
        facts: Default::default(),
        reserved: named_registers(target, module),
        chain: target.registers.frame.first().copied().filter(|_| options.frame_chain),
    };
    let errors = diagnostics.error_count();
    let lowered = lower_all(&shared, module, library, diagnostics);
    if diagnostics.error_count() > errors {
        return None;
    }
    let compiled = compile_all(&shared, module, lowered, diagnostics);
    (diagnostics.error_count() == errors).then(|| sections::items(&snippets, module, compiled, options))
}

fn subject(module: &Module, id: SymbolId) -> Option<Subject<'_>> {
    let symbol = &module.symbols[id];
    Some(Subject { module, id, function: symbol.function().filter(|_| symbol.linkage != Linkage::InlineOnly)? })
}

fn named_registers(target: &Target, module: &Module) -> RegisterSet {
    let instructions =
        module.symbols.values().filter_map(Symbol::function).flat_map(|function| function.values.values());
    let named = instructions.filter_map(|instruction| match &instruction.operation {
        Operation::ReadRegister(name) | Operation::WriteRegister(name) => target.register_named(name),
        _ => None,
    });
    named.collect()
}

fn lower_all(
    shared: &Shared,
    module: &mut Module,
    library: &mut dyn Library,
    diagnostics: &mut Diagnostics,
) -> Vec<(SymbolId, Lowered)> {
    let (mut all, mut is_done, mut asked) =
        (Vec::new(), SecondaryMap::<SymbolId, bool>::new(), FxHashSet::<Name>::default());
    loop {
        let fresh = module
            .symbols
            .keys()
            .filter_map(|id| subject(module, id))
            .filter(|subject| !std::mem::replace(&mut is_done[subject.id], true))
            .collect_vec();
        let mut wanted = Vec::new();
        for (id, result) in fresh.into_par_iter().map(|subject| (subject.id, shared.lower(subject))).collect::<Vec<_>>()
        {
            match result {
                Ok(lowered) => {
                    wanted.extend(
                        lowered
                            .graph
                            .helpers
                            .iter()
                            .filter(|&name| asked.insert(name.clone()))
                            .map(|name| name.to_string()),
                    );
                    all.push((id, lowered));
                }
                Err(error) => diagnostics.push(error),
            }
        }
        wanted.retain(|name| {
            module.find(name).is_none_or(|id| matches!(module.symbols[id].definition, Definition::Declared))
        });
        if wanted.is_empty() {
            return all;
        }
        library.supply(module, &wanted, diagnostics);
    }
}

fn compile_all(
    shared: &Shared,
    module: &Module,
    lowered: Vec<(SymbolId, Lowered)>,
    diagnostics: &mut Diagnostics,
) -> FxHashMap<SymbolId, Compiled> {
    let calls = Calls::new(module, &lowered);
    diagnostics.0.extend(calls.overflow(shared.snippets.target(), module));
    let by_height = calls.heights.into_iter().zip(lowered).sorted_by_key(|entry| entry.0).chunk_by(|entry| entry.0);
    let (mut all, mut clobbers) = (FxHashMap::default(), FxHashMap::<&str, RegisterSet>::default());
    let ordinary = shared.snippets.target().registers.call_clobbered();
    for (_, level) in &by_height {
        let level = level.filter_map(|(_, (id, lowered))| Some((subject(module, id)?, lowered))).collect_vec();
        let compile =
            |(subject, lowered)| (subject, shared.compile(subject, lowered, &|name| clobbers.get(name).copied()));
        for (subject, result) in level.into_par_iter().map(compile).collect::<Vec<(Subject, _)>>() {
            match result {
                Ok(compiled) => {
                    if is_transparent(subject) {
                        clobbers.insert(subject.name(), compiled.clobbers & ordinary);
                    }
                    all.insert(subject.id, compiled);
                }
                Err(error) => diagnostics.push(error),
            }
        }
    }
    all
}

/// Whether the code seen here is all that runs. Assembly in firmware often changes registers that it does not list.
fn is_transparent(subject: Subject) -> bool {
    let has_assembly =
        subject.function.values.values().any(|instruction| matches!(instruction.operation, Operation::Assembly(_)));
    subject.symbol().linkage != Linkage::Weak && !subject.function.attributes.naked && !has_assembly
}
