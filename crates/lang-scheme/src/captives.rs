//! Finds what each lambda captures, and from that which lambdas are recursive and which need a closure.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph;
use crate::tree::*;

pub fn find(program: &mut Program) {
    let mut finder = Finder { variables: &program.variables, depths: SecondaryMap::new(), open: Vec::new() };
    program.steps.iter_mut().flat_map(Step::expressions_mut).for_each(|expression| finder.expression(expression));
}

/// Splits adjacent lambdas into the sets that really need one another, each after those that it uses.
pub fn recursive_sets(bindings: &[Binding]) -> Vec<Vec<usize>> {
    let indices = FxHashMap::from_iter(bindings.iter().enumerate().map(|(index, binding)| (binding.variable, index)));
    let siblings = |binding: &Binding| {
        let captives = binding.value.lambda().into_iter().flat_map(|lambda| &lambda.captives);
        captives.filter_map(|captive| indices.get(captive).copied()).collect()
    };
    graph::components(&Vec::from_iter(bindings.iter().map(siblings)))
}

/// Finds the variables that are used other than by calling them, or are captured by a closure.
pub fn find_values(steps: &[Step]) -> SecondaryMap<VariableId, bool> {
    let (mut captures, mut values) = (SecondaryMap::<VariableId, Vec<usize>>::new(), Vec::new());
    let mut pending = Vec::from_iter(steps.iter().flat_map(Step::expressions));
    let captives = |lambda: &Lambda| Vec::from_iter(lambda.captives.iter().map(|captive| captive.index()));
    while let Some(expression) = pending.pop() {
        match &expression.kind {
            Kind::Variable(id) => values.push(id.index()),
            Kind::Call(parts) if parts[0].variable().is_some() => pending.extend(&parts[1..]),
            Kind::Sequence(steps, last) => {
                pending.push(last);
                for step in steps {
                    let Step::Lambdas(bindings) = step else {
                        pending.extend(step.expressions());
                        continue;
                    };
                    for Binding { variable, value } in bindings {
                        captures[*variable] = value.lambda().map(captives).unwrap_or_default();
                        pending.extend(value.children());
                    }
                }
            }
            _ => {
                values.extend(expression.lambda().into_iter().flat_map(captives));
                pending.extend(expression.children());
            }
        }
    }
    let count = captures.values().flatten().chain(&values).max().map_or(0, |last| last + 1);
    let edges = Vec::from_iter((0..count).map(|index| std::mem::take(&mut captures[VariableId::new(index)])));
    let mut found = SecondaryMap::new();
    for index in graph::spread(&edges, &mut vec![false; count], values) {
        found[VariableId::new(index)] = true;
    }
    found
}

struct Finder<'a> {
    variables: &'a Variables,
    /// How many lambdas are around the binding of each variable.
    depths: SecondaryMap<VariableId, usize>,
    /// The captives of the lambdas around the place.
    open: Vec<(Vec<VariableId>, FxHashSet<VariableId>)>,
}

impl Finder<'_> {
    fn bind(&mut self, variables: impl IntoIterator<Item = VariableId>) {
        variables.into_iter().for_each(|variable| self.depths[variable] = self.open.len());
    }

    fn expression(&mut self, expression: &mut Expression) {
        match &mut expression.kind {
            Kind::Variable(variable) if self.variables[*variable].home == Home::Local => {
                for (list, set) in self.open[self.depths[*variable]..].iter_mut().rev() {
                    if !set.insert(*variable) {
                        break;
                    }
                    list.push(*variable);
                }
            }
            Kind::Lambda(lambda) => {
                self.open.push(Default::default());
                self.bind(lambda.parameters.iter().copied());
                self.expression(&mut lambda.body);
                lambda.captives = self.open.pop().unwrap_or_default().0;
                return;
            }
            Kind::Sequence(steps, _) => self.bind(steps.iter().flat_map(Step::bindings).map(|bound| bound.variable)),
            Kind::Case(case) => self.bind(case.arms.iter().flat_map(|arm| &arm.variables).copied()),
            _ => {}
        }
        expression.children_mut().into_iter().for_each(|child| self.expression(child));
    }
}
