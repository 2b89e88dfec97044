//! The functions of the runtime that generated code turns out to call, such as `__mulsi3`.

use isacc_codegen::Library;
use isacc_ir::{Linkage, Module, Symbol, SymbolId};
use isacc_source::{Diagnostics, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::gather::Gathering;
use super::outside::{Outside, is_defined};
use super::runtime::Runtime;

/// Supplies the helpers that the back end turns out to need. They hold no state, so it does no
/// harm that they are gathered apart from the program, whose own copies may have been changed.
pub(super) struct Helpers<'a> {
    pub runtime: &'a Runtime<'a>,
    pub outside: &'a Outside<'a>,
}

impl Helpers<'_> {
    fn gather(&self, program: &Module, names: &[String], diagnostics: &mut Diagnostics) -> Option<Module> {
        let is_callable = |symbol: &&Symbol| is_defined(symbol) && (symbol.used || symbol.linkage != Linkage::Internal);
        let callable: FxHashSet<&str> =
            program.symbols.values().filter(is_callable).map(|symbol| symbol.name.as_str()).collect();
        let is_taken = |name: &str| callable.contains(name) || self.outside.defines(name);
        let mut gathering = Gathering::new(self.runtime, &is_taken);
        gathering.require(names, diagnostics)?;
        let mut helpers = gathering.finish(|_| false, diagnostics)?;
        helpers.symbols.values_mut().for_each(|symbol| symbol.used |= names.contains(&symbol.name));
        self.runtime.toolchain.optimize(self.runtime.back_end, &mut helpers, self.runtime.level, self.runtime.options);
        Some(helpers)
    }
}

impl Library for Helpers<'_> {
    fn supply(&mut self, program: &mut Module, names: &[String], diagnostics: &mut Diagnostics) {
        if let Some(helpers) = self.gather(program, names, diagnostics) {
            append(program, helpers);
        }
    }
}

/// Adds optimized helpers to a program without moving its symbols.
fn append(program: &mut Module, helpers: Module) {
    let mut known: FxHashMap<String, SymbolId> =
        program.symbols.iter().map(|(id, symbol)| (symbol.name.clone(), id)).collect();
    let mut place = |symbol: &Symbol| {
        let mut name = symbol.name.clone();
        while let Some(&id) = known.get(&name) {
            let is_private = is_defined(symbol) && !symbol.used;
            if !is_private && (!is_defined(symbol) || !is_defined(&program.symbols[id])) {
                return id;
            }
            name = format!("{name}.{}", program.symbols.len());
        }
        let id = program.symbols.push(Symbol::declared(&name, symbol.is_code, Span::NONE));
        known.insert(name, id);
        id
    };
    let places: FxHashMap<SymbolId, SymbolId> =
        helpers.symbols.iter().map(|(id, symbol)| (id, place(symbol))).collect();
    for (id, mut symbol) in helpers.symbols.into_iter().filter(|(_, symbol)| is_defined(symbol)) {
        symbol.definition.remap_symbols(|mentioned| places[&mentioned]);
        let place = &mut program.symbols[places[&id]];
        *place = Symbol { name: std::mem::take(&mut place.name), ..symbol };
    }
}

#[cfg(test)]
mod tests {
    use isacc_ir::interpreter::{Interpreter, Limits};
    use isacc_source::MemoryLoader;

    use super::*;
    use crate::{Input, Language, Options, Toolchain};

    #[test]
    fn late_helpers_join_the_program_and_respect_its_own() {
        let (sources, options) = (crate::sources(MemoryLoader::default()), Options::default());
        let diagnostics = &mut Diagnostics::default();
        let toolchain = Toolchain::new(&sources, "riscv32", diagnostics).unwrap();
        let file = sources.add("a.c", "int __mulsi3(int a, int b) { return 7; } int main(void) { return 0; }");
        let inputs = [Input::Source(file, Language::C)];
        let plan = toolchain.plan(&inputs, &options, diagnostics).unwrap();
        let compiled = plan.compiled.as_ref().unwrap();
        let mut module = compiled.module.clone();
        let mut helpers = Helpers { runtime: &compiled.runtime, outside: &plan.outside };
        for names in [["__divsi3", "__mulsi3"], ["__udivsi3", "__addsf3"], ["memcpy", "__unknown"]] {
            helpers.supply(&mut module, &names.map(String::from), diagnostics);
            isacc_ir::verify(&module).unwrap();
        }
        assert_eq!(diagnostics.render(&sources, false), "");
        let mut interpreter = Interpreter::new(&module, (), Limits::new(&module.layout)).unwrap();
        let float = |value: f32| u128::from(value.to_bits());
        for (name, arguments, result) in [
            ("__mulsi3", [2, 3], 7),
            ("__divsi3", [100, 7], 14),
            ("__udivsi3", [100, 9], 11),
            ("__addsf3", [float(1.5), float(2.25)], float(3.75)),
        ] {
            assert_eq!(interpreter.call(name, &arguments), Ok(vec![result]), "{name}");
        }
    }
}
