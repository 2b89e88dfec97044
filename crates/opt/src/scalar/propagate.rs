//! Sparse conditional propagation of constants, bit by bit.
//!
//! It assumes that no block runs and then follows the edges that can be taken, so it sees through
//! loops and through code that only a dead branch reaches.

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_bits::{Binary, Width, mask};
use isacc_ir::analysis::filled;
use isacc_ir::{Block, Function, Type, Value};
use rustc_hash::FxHashSet;

use crate::analysis::flow::Flow;
use crate::analysis::known_bits::{Known, length};
use crate::analysis::node::{Inspect, Node};
use crate::context::Context;
use crate::edit::builder::rewrite;
use crate::edit::edges::target_for;

#[derive(Clone, Copy)]
enum User {
    Instruction(Block, Value),
    /// The operand of a phi that comes from one predecessor.
    Entry {
        from: Block,
        to: Block,
        phi: Value,
    },
    Terminator(Block),
}

struct Solver<'a> {
    function: &'a Function,
    /// `None` for a value that has not been computed on any path yet.
    known: SecondaryMap<Value, Option<Known>>,
    /// Sorted by the value used; `starts` has the first index for each value.
    users: Vec<User>,
    starts: Vec<u32>,
    reached: SecondaryMap<Block, bool>,
    taken: FxHashSet<(Block, Block)>,
    new_blocks: Vec<Block>,
    changed: Vec<Value>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let flow = context.flow(function);
    // Without a cycle, `simplify` and `control` find the same.
    if !flow.has_cycle() {
        return false;
    }
    let known = Solver::new(function, &flow).solve();
    rewrite(function, flow.order(), |builder, _, value| {
        let (result, width) = (builder.function.type_of(value), builder.width(value));
        let constant = known[value].filter(|_| result != Type::Void).and_then(|known| known.constant(width));
        let unmasked = || {
            let (input, kept) = builder.with_constant(value, Binary::And)?;
            (known[input]?.possible(width) & !kept == 0).then_some(input)
        };
        unmasked().filter(|_| constant.is_none()).or_else(|| Some(builder.function.constant(result, constant?))).into()
    })
}

fn each_user(function: &Function, flow: &Flow, mut visit: impl FnMut(Value, User)) {
    for &block in flow.order() {
        for &value in &function.blocks[block].instructions {
            function
                .entries(value)
                .for_each(|(from, operand)| visit(operand, User::Entry { from, to: block, phi: value }));
            if function.node(value) != Node::Other {
                function.operands(value).iter().for_each(|&operand| visit(operand, User::Instruction(block, value)));
            }
        }
        function.blocks[block]
            .terminator
            .operands()
            .iter()
            .for_each(|&operand| visit(operand, User::Terminator(block)));
    }
}

impl<'a> Solver<'a> {
    fn new(function: &'a Function, flow: &Flow) -> Solver<'a> {
        let mut starts = vec![0; function.values.len() + 1];
        each_user(function, flow, |value, _| starts[value.index()] += 1);
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut users = vec![User::Terminator(Function::ENTRY); starts[function.values.len()] as usize];
        each_user(function, flow, |value, user| {
            starts[value.index()] -= 1;
            users[starts[value.index()] as usize] = user;
        });
        let mut known = filled(function.values.len());
        for value in function.values.keys().filter(|&value| function.operation(value).floats()) {
            known[value] = Some(Known::of(function, value, |_| Known::default()));
        }
        let (reached, taken) = (SecondaryMap::new(), FxHashSet::default());
        Solver {
            function,
            known,
            users,
            starts,
            reached,
            taken,
            new_blocks: vec![Function::ENTRY],
            changed: Vec::new(),
        }
    }

    fn solve(mut self) -> SecondaryMap<Value, Option<Known>> {
        loop {
            if let Some(block) = self.new_blocks.pop() {
                if !std::mem::replace(&mut self.reached[block], true) {
                    let instructions = self.function.blocks[block].instructions.iter();
                    instructions.for_each(|&value| self.visit(value));
                    self.visit_terminator(block);
                }
            } else if let Some(value) = self.changed.pop() {
                for index in self.starts[value.index()]..self.starts[value.index() + 1] {
                    match self.users[index as usize] {
                        User::Instruction(block, user) if self.reached[block] => self.visit(user),
                        User::Entry { from, to, phi } if self.taken.contains(&(from, to)) => self.merge(phi, value),
                        User::Terminator(block) if self.reached[block] => self.visit_terminator(block),
                        _ => {}
                    }
                }
            } else {
                return self.known;
            }
        }
    }

    fn visit(&mut self, value: Value) {
        if !self.function.is_phi(value) {
            self.lower(value, Known::of(self.function, value, |operand| self.known[operand].unwrap_or_default()));
        }
    }

    fn merge(&mut self, phi: Value, operand: Value) {
        let arriving = self.known[operand].unwrap_or_default();
        let widened =
            self.known[phi].map_or(arriving, |old| widen(old, old.either(arriving), self.function.width(phi)));
        self.lower(phi, widened);
    }

    /// Knowledge only ever shrinks. The first visit needs no notice: all users come later.
    fn lower(&mut self, value: Value, new: Known) {
        let old = self.known[value];
        self.known[value] = Some(old.map_or(new, |old| old.either(new)));
        if old.is_some() && old != self.known[value] {
            self.changed.push(value);
        }
    }

    fn visit_terminator(&mut self, block: Block) {
        let function = self.function;
        let terminator = &function.blocks[block].terminator;
        let operand = terminator.operands().first();
        let bits = operand.and_then(|&operand| self.known[operand]?.constant(function.width(operand)));
        let only = bits.and_then(|bits| target_for(terminator, bits));
        for target in terminator.successors().filter(|&target| only.is_none_or(|only| only == target)) {
            if self.taken.insert((block, target)) {
                for phi in function.phis(target) {
                    function.incoming(phi, block).into_iter().for_each(|operand| self.merge(phi, operand));
                }
                self.new_blocks.push(target);
            }
        }
    }
}

/// A counter would lose one bit a round. Instead, give up all bits to the next likely boundary.
fn widen(old: Known, new: Known, width: Width) -> Known {
    let unknown = |known: Known| !(known.zeros | known.ones) & mask(width);
    if unknown(old) == 0 || old == new {
        return new;
    }
    let needed = length(unknown(new));
    let boundary = [8, 16, width - 1].into_iter().find(|&boundary| boundary >= needed).unwrap_or(width);
    let kept = !(mask(boundary) & !mask(unknown(new).trailing_zeros()));
    Known { zeros: new.zeros & kept, ones: new.ones & kept }
}
