//! Checks that no path uses a `linear` variable twice.

use std::collections::BTreeMap;

use isacc_source::{Diagnostic, Diagnostics, Span};

use crate::tree::*;

/// Where each linear variable was used on some path to here.
type Uses = BTreeMap<VariableId, Span>;

struct Checker<'a> {
    variables: &'a Variables,
    diagnostics: &'a mut Diagnostics,
}

pub fn check(program: &Program, diagnostics: &mut Diagnostics) {
    let mut checker = Checker { variables: &program.variables, diagnostics };
    for expression in program.steps.iter().flat_map(Step::expressions) {
        checker.expression(expression, &mut Uses::new());
    }
}

impl Checker<'_> {
    fn expression(&mut self, expression: &Expression, uses: &mut Uses) {
        let children = expression.children();
        match expression.kind {
            Kind::Variable(id) if self.variables[id].is_linear => {
                if let Some(first) = uses.insert(id, expression.span) {
                    let Variable { name, span, .. } = &self.variables[id];
                    let error =
                        Diagnostic::error(expression.span, format!("`{name}` is linear, but is used a second time"));
                    let error = error.note_at(first, "the first use is here");
                    self.diagnostics.push(error.note_at(*span, "it is bound here"));
                }
            }
            Kind::If(_) | Kind::Case(_) => {
                self.expression(children[0], uses);
                let before = uses.clone();
                for branch in &children[1..] {
                    let mut after = before.clone();
                    self.expression(branch, &mut after);
                    uses.append(&mut after);
                }
            }
            // A closure that captures a variable is its owner, whether or not it is ever called.
            _ => children.into_iter().for_each(|child| self.expression(child, uses)),
        }
    }
}
