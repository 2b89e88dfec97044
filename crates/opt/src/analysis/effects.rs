//! Summaries of what calling a function may read and write.

use std::ops::{BitOr, BitOrAssign};

use isacc_ir::{Function, Operation, Parameter, Terminator};

use super::alias::{Aliases, Object, is_volatile, must_run};
use super::node::Inspect;
use crate::context::Context;

/// A set of parts of memory. One bit stands for all that pointers can reach, and the others
/// for the variables whose address never escapes, several to a bit when there are many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint(u64);

impl Footprint {
    pub const NOTHING: Footprint = Footprint(0);
    pub const SHARED: Footprint = Footprint(1);
    pub const EVERYTHING: Footprint = Footprint(u64::MAX);

    pub fn private(ordinal: usize) -> Footprint {
        Footprint(2 << (ordinal % (u64::BITS as usize - 1)))
    }

    pub fn meets(self, other: Footprint) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Footprint {
    type Output = Footprint;

    fn bitor(self, other: Footprint) -> Footprint {
        Footprint(self.0 | other.0)
    }
}

impl BitOrAssign for Footprint {
    fn bitor_assign(&mut self, other: Footprint) {
        self.0 |= other.0;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    pub reads: Footprint,
    pub writes: Footprint,
    /// The call certainly returns and changes nothing.
    pub removable: bool,
    pub may_return: bool,
}

impl Default for Effects {
    fn default() -> Effects {
        Effects { reads: Footprint::EVERYTHING, writes: Footprint::EVERYTHING, removable: false, may_return: true }
    }
}

impl Effects {
    /// Summarizes a body, given the summaries of the functions that it calls.
    pub fn of(function: &Function, context: &Context) -> Effects {
        if function.attributes.naked {
            return Effects::default();
        }
        let flow = context.flow(function);
        let aliases = Aliases::new(function, &flow, context);
        let returns = |&block: &_| matches!(function.blocks[block].terminator, Terminator::Return(_));
        let mut effects = Effects {
            reads: Footprint::NOTHING,
            writes: Footprint::NOTHING,
            removable: !flow.has_cycle() && flow.order().iter().all(|b| returns(b) || !flow.successors(*b).is_empty()),
            may_return: flow.order().iter().any(returns),
        };
        for (_, value) in flow.instructions(function) {
            effects.reads |= aliases.reads(function, value).footprint();
            effects.writes |= aliases.writes(function, value).footprint();
            match function.operation(value) {
                // A device or an interrupt may answer a volatile access by using any memory.
                operation if is_volatile(operation) => {
                    return Effects { may_return: effects.may_return, ..Effects::default() };
                }
                Operation::Call(_) => effects.removable &= context.effects_of(function, value).removable,
                Operation::Assembly(_) | Operation::ReadRegister(_) | Operation::StackPointer => {
                    return Effects::default();
                }
                Operation::Store(_) | Operation::Copy(_) | Operation::Fill(_) => {}
                operation => effects.removable &= !must_run(operation),
            }
        }
        for object in &aliases.escaped {
            // Rewriting may have hidden which accesses go to a private variable.
            if let &Object::Symbol(symbol) = object
                && context.facts.footprint(symbol) != Footprint::SHARED
            {
                effects.reads |= context.facts.footprint(symbol);
                effects.writes |= context.facts.footprint(symbol);
            }
        }
        if function.signature.parameters.iter().any(|parameter| matches!(parameter, Parameter::Aggregate(_))) {
            effects.reads |= Footprint::SHARED;
        }
        effects.removable &= effects.writes == Footprint::NOTHING;
        effects
    }
}
