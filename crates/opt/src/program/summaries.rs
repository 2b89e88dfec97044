//! Summarizes what calling a function may read and write.

use isacc_ir::{Block, Function, Operation, Parameter, Terminator};

use crate::analysis::alias::Object;
use crate::analysis::facts::{Effects, Footprint};
use crate::analysis::node::Inspect;
use crate::context::Context;

/// The effects of a body, given the summaries of the functions that it calls.
pub fn summarize(function: &Function, context: &Context) -> Effects {
    if function.attributes.naked {
        return Effects::default();
    }
    let flow = context.flow(function);
    let aliases = context.aliases(function, &flow);
    let returns = |block: &Block| matches!(function.blocks[*block].terminator, Terminator::Return(_));
    let goes_on = |block: &Block| returns(block) || !flow.successors(*block).is_empty();
    let mut effects = Effects {
        reads: Footprint::NOTHING,
        writes: Footprint::NOTHING,
        removable: !flow.has_cycle() && flow.order().iter().all(goes_on),
        may_return: flow.order().iter().any(returns),
    };
    for (_, value) in flow.instructions(function) {
        effects.reads |= aliases.reads(function, value).footprint();
        effects.writes |= aliases.writes(function, value).footprint();
        match function.operation(value) {
            // A device or an interrupt may answer a volatile access by using any memory.
            operation if operation.is_volatile() => {
                effects = Effects { may_return: effects.may_return, ..Effects::default() };
            }
            Operation::Call(_) => effects.removable &= context.facts.effects_of(function, value).removable,
            Operation::Assembly(_) | Operation::ReadRegister(_) | Operation::StackPointer => return Effects::default(),
            Operation::Store(_) | Operation::Copy(_) | Operation::Fill(_) => {}
            operation => effects.removable &= !operation.has_effect(),
        }
    }
    for object in &aliases.escaped {
        // Rewriting may have hidden which accesses go to a private variable.
        if let &Object::Symbol(symbol) = object
            && let Some(private) = context.facts.private[symbol]
        {
            effects.reads |= private;
            effects.writes |= private;
        }
    }
    if function.signature.parameters.iter().any(|parameter| matches!(parameter, Parameter::Aggregate(_))) {
        effects.reads |= Footprint::SHARED;
    }
    effects.removable &= effects.writes == Footprint::NOTHING;
    effects
}
