//! Finds the variables that are private, never written or never read.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Definition, Function, Module, SymbolId};
use rayon::prelude::*;

use super::references::{each_mention, is_exposed};
use crate::Options;
use crate::analysis::alias::{Location, Object, Touch};
use crate::analysis::facts::{Facts, Footprint};
use crate::analysis::node::Inspect;
use crate::context::Context;

const READ: u8 = 1;
const WRITTEN: u8 = 2;
const ESCAPED: u8 = 4;

/// The facts that need no look at the code.
pub fn declared(module: &Module) -> Facts {
    let mut facts = Facts::default();
    for (id, symbol) in module.symbols.iter() {
        facts.constant[id] =
            symbol.is_final() && matches!(&symbol.definition, Definition::Data(data) if data.read_only);
    }
    facts
}

/// Fresh facts about the variables. Summaries of functions depend on these, so none are kept.
pub fn analyze(module: &Module, options: &Options) -> Facts {
    let mut facts = declared(module);
    let bodies: Vec<_> = module.functions().collect();
    let survey = |&(id, function): &(SymbolId, &Function)| uses(function, &Context::new(module, &facts, options, id));
    let mut usage: SecondaryMap<SymbolId, u8> = SecondaryMap::new();
    bodies.par_iter().map(survey).collect::<Vec<_>>().into_iter().flatten().for_each(|(id, how)| usage[id] |= how);
    for symbol in module.symbols.values().filter(|symbol| symbol.function().is_none()) {
        each_mention(&symbol.definition, |id, _| usage[id] |= ESCAPED);
    }
    let variables = module.symbols.iter().filter(|(_, symbol)| matches!(symbol.definition, Definition::Data(_)));
    let private = variables.filter(|&(id, symbol)| !is_exposed(symbol) && usage[id] & ESCAPED == 0);
    for (ordinal, (id, _)) in private.enumerate() {
        facts.private[id] = Some(Footprint::private(ordinal));
        facts.constant[id] |= usage[id] & WRITTEN == 0;
        facts.unread[id] = usage[id] & READ == 0;
    }
    facts
}

fn uses(function: &Function, context: &Context) -> Vec<(SymbolId, u8)> {
    let flow = context.flow(function);
    let aliases = context.aliases(function, &flow);
    let mut found: Vec<(Object, u8)> = aliases.escaped.iter().map(|&object| (object, ESCAPED)).collect();
    for (_, value) in flow.instructions(function) {
        for (touch, how) in [(aliases.reads(function, value), READ), (aliases.writes(function, value), WRITTEN)] {
            if let Touch::At(Location { object: Some(object), .. }) = touch {
                found.push((object, if function.operation(value).is_volatile() { READ | WRITTEN } else { how }));
            }
        }
    }
    found
        .into_iter()
        .filter_map(|(object, how)| if let Object::Symbol(id) = object { Some((id, how)) } else { None })
        .collect()
}
