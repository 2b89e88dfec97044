//! How the program starts and ends.

use isacc_ir::{Definition, Extension, Signature, Terminator, Type, Value};

use super::Unit;
use super::writer::Writer;
use crate::flow::*;

/// The function that runs the top level.
pub const PROGRAM: &str = "_Closure_program";

impl Unit<'_> {
    pub(super) fn define_main(&mut self) {
        let (results, span) =
            (vec![(Type::Int(self.layout().int), Extension::Sign)], self.flow.functions[Flow::MAIN].span);
        let mut writer = Writer::new(self, Signature { results, ..Signature::default() }, span);
        writer.start();
        let (function, symbol) = (writer.function, self.external("main", true, span));
        self.module.symbols[symbol].definition = Definition::Function(function.into());
    }
}

impl Writer<'_, '_> {
    /// Sets up only what the program can need.
    fn start(&mut self) {
        let (flow, calls) = (self.unit.flow, self.unit.calls);
        let allocates = |function: &Function| {
            function.statements().any(|statement| match statement.operation {
                Operation::Construct { .. } => function.locals[statement.results[0]].is_owned,
                Operation::Runtime(routine) => routine.allocates(),
                Operation::Foreign(_) => {
                    statement.results.iter().any(|&result| function.locals[result].class != Class::Plain)
                }
                _ => false,
            })
        };
        if flow.functions.values().any(allocates) {
            self.runtime("__closure_reserve_heap", &[], 0);
        }
        let is_recursive = calls.facts.values().any(|facts| facts.is_recursive);
        self.runtime(if is_recursive { "__closure_run_with_stack" } else { PROGRAM }, &[], 0);
        self.end(Terminator::Unreachable);
    }

    pub fn exit(&mut self, status: Value) {
        if self.unit.options.heap_statistics {
            for (global, _) in self.unit.flow.globals.iter().filter(|(_, (_, class))| *class != Class::Plain) {
                let address = self.address_of(self.unit.globals[global]);
                let object = self.load(address, 0);
                self.release(object, Class::Optional);
            }
            self.runtime("__closure_report", &[], 0);
        }
        self.runtime("__closure_exit", &[status], 0);
        self.end(Terminator::Unreachable);
    }
}
