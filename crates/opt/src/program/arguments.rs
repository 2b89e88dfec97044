//! Trims the signatures of functions whose every call is seen: a parameter that always gets the same
//! constant becomes that constant, and parameters and results that nothing reads are dropped.

use cranelift_entity::SecondaryMap;
use isacc_ir::{Definition, Function, Module, Operation, Parameter, Signature, SymbolId, Terminator, Type, Value};

use super::references::CallGraph;
use crate::analysis::flow::Flow;
use crate::analysis::node::Inspect;

#[derive(Clone, PartialEq)]
enum Argument {
    Unseen,
    Always(Operation),
    Varies,
}

#[derive(Clone)]
struct Plan {
    arguments: Vec<Argument>,
    is_read: Vec<bool>,
    result_is_read: bool,
}

impl Plan {
    fn keeps(&self, index: usize) -> bool {
        self.is_read[index] && !matches!(self.arguments[index], Argument::Always(_))
    }

    fn trim(&self, signature: &mut Signature) {
        let kept = signature.parameters.drain(..).enumerate().filter(|&(index, _)| self.keeps(index));
        signature.parameters = kept.map(|(_, parameter)| parameter).collect();
        signature.results.retain(|_| self.result_is_read);
    }
}

pub fn run(module: &mut Module) {
    let graph = CallGraph::new(module);
    let mut plans: SecondaryMap<SymbolId, Option<Plan>> = SecondaryMap::new();
    for (id, function) in
        module.functions().filter(|&(id, function)| graph.sees_every_call(module, id) && is_ordinary(function))
    {
        let parameters = &function.signature.parameters;
        let is_read = parameters.iter().map(|parameter| !matches!(parameter, Parameter::Scalar(..))).collect();
        let arguments = parameters
            .iter()
            .map(|parameter| if let Parameter::Scalar(..) = parameter { Argument::Unseen } else { Argument::Varies });
        plans[id] = Some(Plan {
            arguments: arguments.collect(),
            is_read,
            result_is_read: function.signature.results.len() != 1,
        });
    }
    module.functions().for_each(|(id, function)| survey(module, id, function, &mut plans));
    for (id, symbol) in module.symbols.iter_mut() {
        if let Definition::Function(function) = &mut symbol.definition {
            trim_calls(function, &plans);
            plans[id].iter().for_each(|plan| trim_definition(function, plan));
        }
    }
}

/// Assembly may expect arguments where the convention puts them.
fn is_ordinary(function: &Function) -> bool {
    let is_special = function.attributes.naked || function.attributes.interrupt || function.signature.named.is_some();
    !is_special && !function.holds(|operation| matches!(operation, Operation::Assembly(_) | Operation::ReadRegister(_)))
}

fn survey(module: &Module, id: SymbolId, function: &Function, plans: &mut SecondaryMap<SymbolId, Option<Plan>>) {
    let flow = Flow::new(function);
    let mut uses = flow.use_counts(function);
    for (_, call) in flow.instructions(function) {
        let (Some(callee), Operation::Call(made)) = (function.callee(call), function.operation(call)) else { continue };
        plans[callee].take_if(|_| {
            !module.symbols[callee].function().is_some_and(|body| made.signature.agrees_with(&body.signature))
        });
        let Some(plan) = &mut plans[callee] else { continue };
        plan.result_is_read |= uses[call] > 0;
        for (index, (argument, &value)) in plan.arguments.iter_mut().zip(&function.operands(call)[1..]).enumerate() {
            match function.operation(value) {
                // Handing a parameter on to itself neither reads nor changes it.
                &Operation::Parameter(own) if callee == id && own as usize == index => uses[value] -= 1,
                operation @ (Operation::Constant(_) | Operation::Symbol(_)) if *argument == Argument::Unseen => {
                    *argument = Argument::Always(operation.clone());
                }
                operation if matches!(argument, Argument::Always(known) if known == operation) => {}
                _ => *argument = Argument::Varies,
            }
        }
    }
    for (value, instruction) in function.values.iter() {
        if let (Operation::Parameter(index), Some(plan)) = (&instruction.operation, &mut plans[id]) {
            plan.is_read[*index as usize] |= uses[value] > 0;
        }
    }
}

fn trim_calls(function: &mut Function, plans: &SecondaryMap<SymbolId, Option<Plan>>) {
    let calls: Vec<Value> = function.blocks.values().flat_map(|block| block.instructions.iter().copied()).collect();
    for call in calls {
        let Some(plan) = function.callee(call).and_then(|callee| plans[callee].as_ref()) else { continue };
        let instruction = &mut function.values[call];
        let kept = instruction.operands.iter().enumerate().filter(|&(index, _)| index == 0 || plan.keeps(index - 1));
        instruction.operands = kept.map(|(_, &operand)| operand).collect();
        if let Operation::Call(made) = &mut instruction.operation {
            plan.trim(&mut made.signature);
        }
        if !plan.result_is_read {
            instruction.result = Type::Void;
        }
    }
}

fn trim_definition(function: &mut Function, plan: &Plan) {
    let mut renamed = SecondaryMap::new();
    for value in function.values.keys() {
        let &Operation::Parameter(index) = function.operation(value) else { continue };
        let new = match &plan.arguments[index as usize] {
            Argument::Always(constant) => constant.clone(),
            _ if plan.keeps(index as usize) => {
                Operation::Parameter((0..index as usize).filter(|&earlier| plan.keeps(earlier)).count() as u32)
            }
            _ => Operation::Undefined,
        };
        renamed[value] = Some(function.floating(new, function.type_of(value)));
    }
    plan.trim(&mut function.signature);
    let rename = |operands: &mut [Value]| {
        operands.iter_mut().for_each(|operand| *operand = renamed[*operand].unwrap_or(*operand))
    };
    function.values.values_mut().for_each(|instruction| rename(&mut instruction.operands));
    for block in function.blocks.values_mut() {
        rename(block.terminator.operands_mut());
        if let Terminator::Return(values) = &mut block.terminator {
            values.retain(|_| plan.result_is_read);
        }
    }
}
