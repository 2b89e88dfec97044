//! Keeps narrow variables extended. A phi narrower than a word and an `int` is extended at each use; a wide
//! phi is extended at each definition instead, where loads, constants and known bits often make it free.

use cranelift_entity::SecondaryMap;
use isacc_bits::Resize;
use isacc_ir::{Function, Value};

use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Build, Outcome, rewrite};
use crate::edit::edges::{copy_phi, fit_entries};

pub fn run(function: &mut Function, context: &Context) -> bool {
    let (flow, word) = (context.flow(function), context.layout.word);
    let is_narrow_phi = |value| function.is_phi(value) && function.width(value) < word.min(context.layout.int);
    // The first extension of a phi decides for it, and for the phis that feed it.
    let mut wanted: SecondaryMap<Value, Option<(Resize, u32)>> = SecondaryMap::new();
    let mut pending: Vec<_> = (flow.instructions(function).rev())
        .filter_map(|(_, value)| match function.node(value) {
            Node::Resize(resize, phi) if resize != Resize::Truncate && is_narrow_phi(phi) => {
                Some((phi, (resize, function.width(value).min(word))))
            }
            _ => None,
        })
        .collect();
    if pending.is_empty() {
        return false;
    }
    while let Some((phi, how)) = pending.pop() {
        if wanted[phi].is_none() {
            wanted[phi] = Some(how);
            pending.extend(
                function.operands(phi).iter().filter(|&&operand| is_narrow_phi(operand)).map(|&operand| (operand, how)),
            );
        }
    }
    let mut wide: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut made = Vec::new();
    rewrite(function, flow.order(), |builder, _, value| match builder.node(value) {
        Node::Resize(resize, phi)
            if let Some(wide) = wide[phi]
                && wanted[phi].is_some_and(|how| how.0 == resize) =>
        {
            Outcome::Replace(builder.resize(resize, wide, builder.width(value)))
        }
        _ if let Some((extension, width)) = wanted[value] => {
            let phi = *wide[value].insert(copy_phi(builder, value, width));
            let narrow = builder.resize_unsigned(phi, builder.width(value));
            (wide[narrow], wanted[narrow]) = (Some(phi), wanted[value]);
            made.push((phi, extension));
            Outcome::Replace(narrow)
        }
        _ => Outcome::Keep,
    });
    for (phi, extension) in made {
        for index in 0..function.operands(phi).len() {
            let operand = function.operands(phi)[index];
            let is_alike = wanted[operand].is_some_and(|how| how.0 == extension);
            function.values[phi].operands[index] = wide[operand].filter(|_| is_alike).unwrap_or(operand);
        }
        fit_entries(function, phi, extension);
    }
    true
}
