//! Turns a function's tail calls to itself into a loop, and marks the other tail calls.
//!
//! `return x + f(...)` counts too, for any associative operation: the loop carries the sum so far.

use isacc_bits::Binary;
use isacc_ir::{Block, Function, Operands, Operation, Parameter, Signature, Terminator, Value};

use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::{Build, Builder, Replacements};
use crate::edit::edges::{add_phi, align_phis, rename_predecessors, set_entries};

fn takes_scalars(signature: &Signature) -> bool {
    signature.named.is_none() && signature.parameters.iter().all(|parameter| matches!(parameter, Parameter::Scalar(..)))
}

/// Whether the frame can be given up before a call.
fn frame_is_private(function: &Function, context: &Context) -> bool {
    let is_special = function.attributes.naked || function.attributes.interrupt || !takes_scalars(&function.signature);
    !is_special
        && !function.holds(|operation| matches!(operation, Operation::Allocate(_) | Operation::StackPointer))
        && (function.slots.is_empty() || !context.aliases(function, &context.flow(function)).frame_escapes())
}

/// What the function returns straight after a block, at most by way of a block of phis.
fn returned_after(function: &Function, block: Block) -> Option<Operands> {
    match function.blocks[block].terminator {
        Terminator::Return(ref values) => Some(values.clone()),
        Terminator::Jump(next) => {
            let Terminator::Return(values) = &function.blocks[next].terminator else { return None };
            let instructions = &function.blocks[next].instructions;
            let arriving = |&value: &Value| {
                function.incoming(value, block).filter(|_| instructions.contains(&value)).unwrap_or(value)
            };
            instructions.last().is_none_or(|&last| function.is_phi(last)).then(|| values.iter().map(arriving).collect())
        }
        _ => None,
    }
}

pub fn mark(function: &mut Function, context: &Context) -> bool {
    let tail = |block: Block| {
        let call = *function.blocks[block].instructions.last()?;
        let Operation::Call(made) = function.operation(call) else { return None };
        let returned = returned_after(function, block)?;
        let passes_on =
            made.signature.results == function.signature.results && returned.iter().all(|&value| value == call);
        let has_copies = made.signature.parameters.iter().any(|parameter| !matches!(parameter, Parameter::Scalar(..)));
        (passes_on && !has_copies).then_some((block, call, returned))
    };
    let calls: Vec<_> = context.flow(function).order().iter().copied().filter_map(tail).collect();
    if calls.is_empty() || !frame_is_private(function, context) {
        return false;
    }
    for (block, call, returned) in calls {
        function.blocks[block].terminator = Terminator::Return(returned);
        if let Operation::Call(made) = &mut function.values[call].operation {
            made.tail = true;
        }
    }
    align_phis(function, &context.flow(function));
    true
}

struct Recursion {
    block: Block,
    call: Value,
    /// The instruction that combines the call's result with another value.
    combined: Option<(Value, Binary)>,
}

impl Recursion {
    fn ending(function: &Function, context: &Context, block: Block) -> Option<Recursion> {
        let instructions = &function.blocks[block].instructions;
        let index = instructions.iter().rposition(|&value| !function.can_speculate(value))?;
        let (call, later) = (instructions[index], &instructions[index + 1..]);
        let Operation::Call(made) = function.operation(call) else { return None };
        // In a body that is only for inlining, its own name means the real definition.
        let is_final = context.module.symbols[context.symbol].is_final();
        if function.callee(call) != Some(context.symbol)
            || !is_final
            || !made.signature.agrees_with(&function.signature)
        {
            return None;
        }
        let users: Vec<Value> =
            later.iter().copied().filter(|&value| function.operands(value).contains(&call)).collect();
        let combined = match (&returned_after(function, block)?[..], &users[..]) {
            ([], []) => None,
            (&[result], []) if result == call => None,
            (&[result], &[user]) if result == user && later.last() == Some(&user) => match function.node(user) {
                Node::Binary(binary, left, right) if binary.is_associative() && left != right => Some((user, binary)),
                _ => return None,
            },
            _ => return None,
        };
        Some(Recursion { block, call, combined })
    }
}

pub fn to_loop(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    let mut sites: Vec<Recursion> =
        flow.order().iter().filter_map(|&block| Recursion::ending(function, context, block)).collect();
    let combination = sites.iter().find_map(|site| Some(site.combined?.1));
    sites.retain(|site| site.combined.is_none_or(|(_, binary)| Some(binary) == combination));
    if sites.is_empty() || sites[0].block == Function::ENTRY || !frame_is_private(function, context) {
        return false;
    }
    let body = std::mem::take(&mut function.blocks[Function::ENTRY]);
    let header = function.blocks.push(body);
    function.blocks[Function::ENTRY].terminator = Terminator::Jump(header);
    rename_predecessors(function, |from| if from == Function::ENTRY { header } else { from });
    carry_parameters(function, header, &sites);
    for site in &sites {
        let data = &mut function.blocks[site.block];
        data.instructions.retain(|&value| value != site.call && site.combined.is_none_or(|(user, _)| user != value));
        data.terminator = Terminator::Jump(header);
    }
    align_phis(function, &context.flow(function));
    if let Some(binary) = combination {
        accumulate(function, header, &sites, binary);
    }
    true
}

fn carry_parameters(function: &mut Function, header: Block, sites: &[Recursion]) {
    let mut replacements = Replacements::default();
    let mut phis = Vec::new();
    for index in 0..function.signature.parameters.len() {
        let result = function.type_of(function.operands(sites[0].call)[index + 1]);
        let (parameter, phi) =
            (function.floating(Operation::Parameter(index as u32), result), add_phi(function, header, result, &[]));
        replacements.insert(parameter, phi);
        phis.push((phi, parameter));
    }
    replacements.apply(function);
    for (index, (phi, parameter)) in phis.into_iter().enumerate() {
        let again = sites.iter().map(|site| (site.block, function.operands(site.call)[index + 1]));
        let entries: Vec<_> = again.chain([(Function::ENTRY, parameter)]).collect();
        set_entries(function, phi, entries);
    }
}

fn accumulate(function: &mut Function, header: Block, sites: &[Recursion], binary: Binary) {
    let result = function.signature.results[0].0;
    let total = add_phi(function, header, result, &[]);
    let mut entries = vec![(Function::ENTRY, function.constant(result, binary.identity(result.width()).unwrap_or(0)))];
    for site in sites {
        let term = site
            .combined
            .and_then(|(user, _)| function.operands(user).iter().copied().find(|&operand| operand != site.call));
        let sum = term.map(|term| Builder::append(function, site.block, |builder| builder.binary(binary, total, term)));
        entries.push((site.block, sum.unwrap_or(total)));
    }
    set_entries(function, total, entries);
    for block in function.blocks.keys() {
        if let Terminator::Return(values) = &function.blocks[block].terminator {
            let last = values[0];
            let sum = Builder::append(function, block, |builder| builder.binary(binary, total, last));
            function.blocks[block].terminator.operands_mut()[0] = sum;
        }
    }
}
