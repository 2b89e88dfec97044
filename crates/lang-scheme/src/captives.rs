//! Finds what each lambda captures.

use cranelift_entity::SecondaryMap;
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
