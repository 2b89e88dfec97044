//! The call graph: the order in which to compile, and how deep calls can nest.

use isacc_ir::{Module, SymbolId};
use isacc_source::Diagnostic;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::derive::Linkage;
use crate::function::Lowered;
use crate::graph::Operation;
use crate::target::Target;

/// A return stack with more entries than this is no more of a limit than the data stack is.
const AMPLE: u64 = 256;

/// Everything is listed in the order of the functions that were given.
pub struct Calls {
    /// How long a chain of calls hangs from each function. A call that closes a circle is not counted.
    pub heights: Vec<usize>,
    symbols: Vec<SymbolId>,
    /// A function that can be called while it is running.
    recursive: Option<usize>,
}

impl Calls {
    pub fn new(module: &Module, lowered: &[(SymbolId, Lowered)]) -> Calls {
        let symbols = lowered.iter().map(|entry| entry.0).collect_vec();
        let index: FxHashMap<&str, usize> =
            symbols.iter().enumerate().map(|(index, &id)| (module.symbols[id].name.as_str(), index)).collect();
        let callees = |function: usize| {
            lowered[function].1.graph.nodes.values().filter_map(|node| match &node.operation {
                Operation::Call(call) => index.get(call.callee.as_deref()?).copied(),
                _ => None,
            })
        };
        let (mut heights, mut is_entered, mut recursive) =
            (vec![None; lowered.len()], vec![false; lowered.len()], None);
        let mut stack = (0..lowered.len()).rev().map(|function| (function, false)).collect_vec();
        while let Some((function, is_finished)) = stack.pop() {
            if is_finished {
                recursive = recursive.or(callees(function).find(|&callee| heights[callee].is_none()));
                heights[function] = Some(
                    callees(function)
                        .filter_map(|callee| heights[callee])
                        .max()
                        .map_or(0, |highest: usize| highest + 1),
                );
            } else if !std::mem::replace(&mut is_entered[function], true) {
                stack.push((function, true));
                stack.extend(callees(function).map(|callee| (callee, false)));
            }
        }
        Calls { heights: heights.into_iter().flatten().collect(), symbols, recursive }
    }

    /// A warning if the hardware's own stack of return addresses could overflow, which it would do silently.
    pub fn overflow(&self, target: &Target, module: &Module) -> Option<Diagnostic> {
        let Some(Linkage::Hidden(capacity @ ..=AMPLE)) = target.linkage else { return None };
        let deepest = self.heights.iter().position_max().filter(|&function| self.heights[function] as u64 > capacity);
        let symbol = &module.symbols[self.symbols[self.recursive.or(deepest)?]];
        let cause = match deepest.filter(|_| self.recursive.is_none()) {
            Some(function) => format!("calls from `{}` may nest {} deep", symbol.name, self.heights[function]),
            None => format!("`{}` is recursive", symbol.name),
        };
        Some(Diagnostic::warning(
            symbol.span,
            format!("{cause}, and `{}` holds only {capacity} return addresses", target.cpu.name),
        ))
    }
}
