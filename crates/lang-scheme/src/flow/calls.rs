//! Makes tail calls take no stack, without any help from the CPU or the back end.
//!
//! Only a cycle of tail calls can take more and more stack. So the functions of each cycle form a *group*,
//! which becomes one function of the IR, and their tail calls become jumps in it. Every other tail call is an
//! ordinary call. A call through a closure can reach any lambda of its type; where that closes a cycle it goes
//! through a *dispatcher*, a member of the group that asks the closure for its kind.
//!
//! A function that returns a constructor around a call of itself is a loop too: it makes the object first, and
//! leaves a hole in it for the next round to fill.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Atom, Block, Callee, Class, Closure, Flow, Function, FunctionId, Operation, Statement, Transfer, atoms};
use crate::graph;
use crate::types::TypeId;

#[derive(Default)]
pub struct Calls {
    pub groups: Vec<Vec<FunctionId>>,
    pub facts: SecondaryMap<FunctionId, Facts>,
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub group: usize,
    /// A call of it may be part of a recursion.
    pub is_recursive: bool,
    /// It may allocate or exit, so a value that is held for the length of a call to it may be missed.
    pub needs_room: bool,
}

pub fn analyze(flow: &mut Flow) -> Calls {
    flow.functions.iter_mut().for_each(|(id, function)| leave_holes(id, function));
    let mut calls = Calls { groups: form_groups(flow), ..Calls::default() };
    for (index, group) in calls.groups.iter().enumerate() {
        group.iter().for_each(|&member| calls.facts[member].group = index);
    }
    summarize(flow, &mut calls);
    calls
}

fn leave_holes(id: FunctionId, function: &mut Function) {
    for block in function.blocks.values_mut().filter(|block| matches!(block.transfer, Transfer::Return)) {
        // Constants among the later fields have no effect, so the call may move past them.
        let mut busy = block.statements.iter().enumerate().rev();
        let Some((_, made @ Statement { operation: Operation::Construct { can_be_in_frame: false, .. }, .. })) =
            busy.next()
        else {
            continue;
        };
        let Some((index, call)) = busy.find(|(_, statement)| !matches!(statement.operation, Operation::Constant(_)))
        else {
            continue;
        };
        let (Operation::Call(callee), &[result]) = (&call.operation, &call.results[..]) else { continue };
        let holes =
            Vec::from_iter((0..made.operands.len()).filter(|&field| made.operands[field] == Atom::Local(result)));
        if *callee != Callee::Known(id) || block.operands != atoms(&made.results) || holes.len() != 1 {
            continue;
        }
        block.transfer = Transfer::Tail { callee: *callee, hole: Some(holes[0]) };
        block.operands.splice(..0, block.statements.remove(index).operands);
        block.statements.last_mut().into_iter().for_each(|made| made.operands[holes[0]] = Atom::ZERO);
    }
}

/// A graph of the functions, then a node for each type of closure, which leads to the lambdas of that type.
struct Graph {
    edges: Vec<Vec<usize>>,
    types: BTreeMap<TypeId, usize>,
}

impl Graph {
    fn new(flow: &Flow, target: impl Fn(&Closure) -> FunctionId) -> Graph {
        let mut graph = Graph { edges: vec![Vec::new(); flow.functions.len()], types: BTreeMap::new() };
        for closure in &flow.closures {
            let node = graph.node(Callee::Unknown(closure.type_id));
            graph.edges[node].push(target(closure).index());
        }
        graph
    }

    fn node(&mut self, callee: Callee) -> usize {
        match callee {
            Callee::Known(function) => function.index(),
            Callee::Unknown(type_id) => *self.types.entry(type_id).or_insert_with(|| {
                self.edges.push(Vec::new());
                self.edges.len() - 1
            }),
        }
    }

    fn add(&mut self, caller: FunctionId, callee: Callee) {
        let node = self.node(callee);
        self.edges[caller.index()].push(node);
    }
}

fn form_groups(flow: &mut Flow) -> Vec<Vec<FunctionId>> {
    let mut graph = Graph::new(flow, |closure| closure.worker);
    for (id, function) in &flow.functions {
        for block in function.blocks.values() {
            if let Transfer::Tail { callee, .. } = block.transfer {
                graph.add(id, callee);
            }
        }
    }
    let components = graph::components(&graph.edges);
    let (component, count) = (graph::membership(&components), flow.functions.len());
    let mut functions =
        Vec::from_iter((0..graph.edges.len()).map(|node| (node < count).then(|| FunctionId::new(node))));
    for (&type_id, &node) in graph.types.iter().filter(|&(_, &node)| components[component[node]].len() > 1) {
        let is_member =
            |closure: &&Closure| closure.type_id == type_id && component[closure.worker.index()] == component[node];
        let made = dispatcher(flow, &Vec::from_iter(flow.closures.iter().filter(is_member)));
        functions[node] = Some(flow.functions.push(made));
    }
    for (id, function) in flow.functions.iter_mut().take(count) {
        for block in function.blocks.keys() {
            let Transfer::Tail { callee, .. } = &mut function.blocks[block].transfer else { continue };
            let node = graph.node(*callee);
            match functions[node].filter(|_| component[node] == component[id.index()]) {
                Some(member) => *callee = Callee::Known(member),
                None => function.call_and_return(block, &function.results.clone()),
            }
        }
    }
    let members = |nodes: Vec<usize>| Vec::from_iter(nodes.into_iter().filter_map(|node| functions[node]));
    components.into_iter().map(members).filter(|group| !group.is_empty()).collect()
}

/// A function that jumps to the worker of a closure if that is one of `members`, and otherwise calls the closure.
fn dispatcher(flow: &Flow, members: &[&Closure]) -> Function {
    let model = &flow.functions[members[0].entry];
    let mut function = Function { name: "dispatch".into(), results: model.results.clone(), ..Function::default() };
    let parameters = Vec::from_iter(model.parameters().iter().map(|&local| function.local(model.locals[local].class)));
    let (operands, kind, span) = (atoms(&parameters), function.local(Class::Plain), model.span);
    let ask = Statement { operation: Operation::KindOf, operands: vec![operands[0]], results: vec![kind], span };
    function.blocks.push(Block {
        parameters,
        statements: vec![ask],
        operands: atoms(&[kind]),
        span,
        ..Block::default()
    });
    let mut cases = Vec::new();
    for member in members {
        let transfer = Transfer::Tail { callee: Callee::Known(member.worker), hole: None };
        let operands = operands[usize::from(!member.has_captives)..].to_vec();
        cases.push((
            member.kind.index() as i128,
            function.blocks.push(Block { transfer, operands, span, ..Block::default() }),
        ));
    }
    let transfer = Transfer::Tail { callee: Callee::Unknown(members[0].type_id), hole: None };
    let otherwise = function.blocks.push(Block { transfer, operands, span, ..Block::default() });
    function.call_and_return(otherwise, &model.results);
    function.blocks[Function::START].transfer = Transfer::Switch(cases, otherwise);
    function
}

fn summarize(flow: &Flow, calls: &mut Calls) {
    let mut graph = Graph::new(flow, |closure| closure.entry);
    // C may call any closure that it has been handed.
    let foreign = graph.edges.len();
    graph.edges.push(graph.types.values().copied().collect());
    let mut needs_room = SecondaryMap::<FunctionId, bool>::new();
    for (id, function) in &flow.functions {
        for statement in function.statements() {
            match statement.operation {
                Operation::Call(callee) => graph.add(id, callee),
                Operation::Foreign(_) => graph.edges[id.index()].push(foreign),
                Operation::Construct { .. } => needs_room[id] = true,
                Operation::Runtime(routine) => needs_room[id] |= routine.allocates(),
                _ => {}
            }
        }
        for block in function.blocks.values() {
            match block.transfer {
                Transfer::Tail { callee, .. } => graph.add(id, callee),
                Transfer::Exit => needs_room[id] = true,
                _ => {}
            }
        }
    }
    let components = graph::components(&graph.edges);
    let component = graph::membership(&components);
    let mut reaches_need = vec![false; components.len()];
    for (index, nodes) in components.iter().enumerate() {
        let members = || nodes.iter().copied().filter(|&node| node < flow.functions.len()).map(FunctionId::new);
        reaches_need[index] = members().any(|member| needs_room[member])
            || nodes.iter().flat_map(|&node| &graph.edges[node]).any(|&next| reaches_need[component[next]]);
        let stays_within = |statement: &Statement| match statement.operation {
            Operation::Call(Callee::Known(callee)) => component[callee.index()] == index,
            Operation::Call(Callee::Unknown(type_id)) => component[graph.types[&type_id]] == index,
            Operation::Foreign(_) => component[foreign] == index,
            _ => false,
        };
        let is_recursive = members().any(|member| flow.functions[member].statements().any(stays_within));
        for member in members() {
            calls.facts[member] = Facts { is_recursive, needs_room: reaches_need[index], ..calls.facts[member] };
        }
    }
}
