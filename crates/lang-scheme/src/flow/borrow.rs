//! Decides which parameters are owned and which borrowed, and which closures can live in a frame.
//!
//! Everything starts out borrowed. The rules only ever say that one fact implies another, so the
//! answer is what a graph of those facts reaches.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::calls::Calls;
use super::{
    Atom, Callee, Class, Constant, Flow, Function, FunctionId, KindId, Local, Operation, Statement, Transfer, atoms,
};
use crate::graph;

/// The two facts about each local are neighbouring nodes.
#[derive(Clone, Copy)]
struct Facts {
    escapes: usize,
    is_owned: usize,
}

struct Rules<'a> {
    flow: &'a Flow,
    calls: &'a Calls,
    /// How many locals the functions before each have.
    firsts: SecondaryMap<FunctionId, usize>,
    /// The locals in which each worker receives its closure's fields.
    captives: FxHashMap<FunctionId, &'a [Local]>,
    implications: Vec<Vec<usize>>,
    given: Vec<usize>,
}

pub fn infer(flow: &mut Flow, calls: &Calls) {
    let (mut firsts, mut count, mut captives) = (SecondaryMap::new(), 0, FxHashMap::default());
    for (id, function) in &flow.functions {
        (firsts[id], count) = (count, count + function.locals.len());
        if let Some(Statement { operation: Operation::Unpack(kind), results, .. }) = function.statements().next()
            && flow.kinds[*kind].worker == Some(id)
        {
            captives.insert(id, &results[..]);
        }
    }
    let mut rules =
        Rules { flow, calls, firsts, captives, implications: vec![Vec::new(); 2 * count], given: Vec::new() };
    flow.functions.iter().for_each(|(id, function)| rules.function(id, function));
    let mut holds = vec![false; 2 * count];
    graph::spread(&rules.implications, &mut holds, rules.given);
    let locals = flow.functions.values_mut().flat_map(|function| function.locals.values_mut());
    for (local, facts) in locals.zip(holds.chunks(2)).filter(|(local, _)| local.class != Class::Plain) {
        (local.escapes, local.is_owned) = (facts[0], facts[1]);
    }
}

impl Rules<'_> {
    fn of(&self, function: FunctionId, local: Local) -> Facts {
        let escapes = 2 * (self.firsts[function] + local.index());
        Facts { escapes, is_owned: escapes + 1 }
    }

    fn implies(&mut self, cause: usize, effect: usize) {
        self.implications[cause].push(effect);
    }

    fn owned_if_it_escapes(&mut self, facts: Facts) {
        self.implies(facts.escapes, facts.is_owned);
    }

    fn escape(&mut self, function: FunctionId, operands: &[Atom]) {
        for local in operands.iter().filter_map(|operand| operand.local()) {
            self.given.push(self.of(function, local).escapes);
        }
    }

    fn own(&mut self, function: FunctionId, locals: &[Local]) {
        locals.iter().for_each(|&local| self.given.push(self.of(function, local).is_owned));
    }

    fn function(&mut self, id: FunctionId, function: &Function) {
        match function.entry_of {
            // The caller lends the closure, and gives up the arguments.
            Some(_) => self.own(id, &function.parameters()[1..]),
            None => function.parameters().iter().for_each(|&local| self.owned_if_it_escapes(self.of(id, local))),
        }
        function.blocks.values().skip(1).for_each(|block| self.own(id, &block.parameters));
        function.statements().for_each(|statement| self.statement(id, statement));
        let constructs = |statement: &&Statement| matches!(statement.operation, Operation::Construct { .. });
        let made =
            Vec::from_iter(function.statements().filter(constructs).flat_map(|statement| atoms(&statement.results)));
        for block in function.blocks.values() {
            match block.transfer {
                Transfer::Switch(..) => {}
                Transfer::Tail { callee: Callee::Known(callee), hole } => {
                    let (arguments, result) =
                        block.operands.split_at(block.operands.len() - usize::from(hole.is_some()));
                    self.call(id, callee, arguments, true);
                    // The next round would overwrite what is in this frame.
                    let fresh = Vec::from_iter(arguments.iter().copied().filter(|argument| made.contains(argument)));
                    self.escape(id, &fresh);
                    self.escape(id, result);
                }
                _ => self.escape(id, &block.operands),
            }
        }
    }

    fn statement(&mut self, id: FunctionId, Statement { operation, operands, results, .. }: &Statement) {
        match *operation {
            Operation::Constant(Constant::Text(_)) if id == Flow::MAIN => {
                return self.owned_if_it_escapes(self.of(id, results[0]));
            }
            Operation::Constant(_) | Operation::Load(_) => return,
            Operation::Unpack(_) => {
                let Some(object) = operands[0].local().map(|object| self.of(id, object)) else { return };
                results.iter().for_each(|&field| self.implies(object.is_owned, self.of(id, field).is_owned));
                return;
            }
            Operation::Construct { kind, can_be_in_frame: true, .. } => {
                return self.construct(id, self.of(id, results[0]), kind, operands);
            }
            Operation::Call(Callee::Known(callee)) => self.call(id, callee, operands, false),
            Operation::Call(Callee::Unknown(_)) => self.escape(id, &operands[1..]),
            Operation::Runtime(routine) => self.escape(id, &operands[..routine.updates.into()]),
            // C only borrows, but may retain what it is handed.
            Operation::Construct { .. } | Operation::Store(_) | Operation::Foreign(_) => self.escape(id, operands),
            _ => {}
        }
        self.own(id, results);
    }

    /// A closure, or the box of one of its captives.
    fn construct(&mut self, id: FunctionId, made: Facts, kind: KindId, operands: &[Atom]) {
        self.owned_if_it_escapes(made);
        let Some(worker) = self.flow.kinds[kind].worker else { return self.escape(id, operands) };
        self.implies(self.of(worker, self.flow.functions[worker].parameters()[0]).is_owned, made.escapes);
        for (operand, &received) in operands.iter().zip(self.captives[&worker]) {
            if let Some(captive) = operand.local() {
                self.implies(made.is_owned, self.of(id, captive).escapes);
                self.implies(self.of(worker, received).escapes, self.of(id, captive).escapes);
            }
        }
    }

    fn call(&mut self, id: FunctionId, callee: FunctionId, arguments: &[Atom], is_jump: bool) {
        let function = &self.flow.functions[callee];
        for (argument, &local) in arguments.iter().zip(function.parameters()) {
            let Some(argument) = argument.local().map(|argument| self.of(id, argument)) else { continue };
            let parameter = self.of(callee, local);
            self.implies(parameter.is_owned, argument.escapes);
            // Nobody is left to release a loan after a jump. And data that is lent is not freed at its last use,
            // which matters only to a callee that needs the room.
            if is_jump || self.calls.facts[callee].needs_room && function.locals[local].class != Class::Closure {
                self.implies(argument.is_owned, parameter.is_owned);
            }
        }
    }
}
