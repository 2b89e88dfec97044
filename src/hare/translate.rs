//! Runs the front end on a program's modules, and joins what it gives to their assembly.

use isacc_ir::{self as ir, Definition};
use isacc_object::{Binding, Location, Object};
use isacc_source::{Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashSet;

use super::{Module, Modules, advise, cache};
use crate::toolchain::reported;
use crate::{Options, Toolchain};

/// The symbols that the parts of a program in other languages may use, and those that they define.
pub struct Rest {
    pub wanted: FxHashSet<String>,
    pub defined: FxHashSet<String>,
}

impl Modules {
    /// The IR, and the modules' objects.
    pub(crate) fn translate(
        &self,
        toolchain: &Toolchain,
        Rest { mut wanted, defined }: Rest,
        options: &Options,
        diagnostics: &mut Diagnostics,
    ) -> Option<(ir::Module, Vec<Object>)> {
        wanted.extend(
            self.modules.iter().flat_map(|module| module.unit.assembly_uses.iter().cloned()).chain(["main".into()]),
        );
        wanted.retain(|name| !defined.contains(name));
        let main = (!options.compile.freestanding).then(|| self.main.into());
        let settings =
            isacc_lang_hare::Options { layout: toolchain.back_end(diagnostics)?.layout().clone(), main, wanted };
        let stamps = cache::stamps(toolchain, self, &settings);
        let units = self.modules.iter().zip(&stamps);
        let units = Vec::from_iter(units.map(|(module, stamp)| isacc_lang_hare::Unit {
            is_trusted: stamp.recall().is_some(),
            ..module.unit.clone()
        }));
        let compiled = toolchain
            .stage("front end", || isacc_lang_hare::compile(toolchain.sources, &units, &settings, diagnostics));
        let Some(mut compiled) = compiled else {
            advise(diagnostics, self.advice.as_deref());
            return None;
        };
        units.iter().zip(&stamps).filter(|(unit, _)| !unit.is_trusted).for_each(|(_, stamp)| stamp.keep(&[]));
        // With `+libc`, the standard `rt` asks for the environment by a name that our C library leaves to programs.
        let is_environment =
            |symbol: &&mut ir::Symbol| symbol.name == "environ" && matches!(symbol.definition, Definition::Declared);
        if let Some(symbol) =
            compiled.symbols.values_mut().find(is_environment).filter(|_| !defined.contains("environ"))
        {
            symbol.name = "__environ".into();
        }
        if options.verify {
            reported(ir::verify(&compiled), diagnostics)?;
        }
        let is_missing =
            |symbol: &&ir::Symbol| matches!(symbol.definition, Definition::Declared) && !defined.contains(&symbol.name);
        let missing = Vec::from_iter(compiled.symbols.values().filter(is_missing));
        let objects = Vec::from_iter(self.modules.iter().flat_map(|module| module.objects_for(&missing)));
        let unresolved = missing.iter().filter(|symbol| !objects.iter().any(|object| defines(object, &symbol.name)));
        let errors = Diagnostics(unresolved.filter_map(|symbol| self.explain(symbol)).collect());
        reported(if errors.has_errors() { Err(errors) } else { Ok((compiled, objects)) }, diagnostics)
    }

    /// Why a symbol is undefined, where there is more to say than the linker would.
    fn explain(&self, symbol: &ir::Symbol) -> Option<Diagnostic> {
        if symbol.name == self.main {
            return Some(
                Diagnostic::unplaced("the program has no `main`")
                    .note("its root module needs `export fn main() void = { ... };`"),
            );
        }
        let module = self.modules.iter().find(|module| module.has(symbol.span))?;
        let bare = symbol.name.strip_prefix(&(module.unit.namespace.replace("::", ".") + "."))?;
        module.objects.iter().any(|object| defines(object, bare)).then(|| {
            Diagnostic::error(symbol.span, format!("`{}` is not defined", symbol.name)).note(format!(
                "this module's assembly defines `{bare}`, but its symbols get no prefix by themselves: add it, and write `{}`",
                symbol.name
            ))
        })
    }
}

fn defines(object: &Object, name: &str) -> bool {
    object.symbols.values().any(|symbol| symbol.name == name && symbol.location != Location::Undefined)
}

impl Module {
    fn has(&self, span: Span) -> bool {
        self.unit.files.iter().any(|file| file.id == span.file)
    }

    /// A module's Hare and assembly are one unit, so its declarations reach labels that are not global.
    fn objects_for(&self, missing: &[&ir::Symbol]) -> Vec<Object> {
        let mut objects = self.objects.clone();
        for symbol in objects.iter_mut().flat_map(|object| object.symbols.values_mut()) {
            if symbol.binding == Binding::Local
                && missing.iter().any(|declared| declared.name == symbol.name && self.has(declared.span))
            {
                symbol.binding = Binding::Global;
            }
        }
        objects
    }
}
