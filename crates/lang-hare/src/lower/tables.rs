//! The tables in which the runtime finds `@init`, `@fini` and `@test` functions.
//!
//! Those that C's constructors and destructors share are sections, for the linker to join and to
//! bound. The others are bounded here, so that they need no linker script.

use std::rc::Rc;

use isacc_ir::SymbolId;
use isacc_source::Span;

use super::Output;
use crate::Options;
use crate::tree::{Form, Global, GlobalId, Role, Tree, node};
use crate::types::{Kind, Length, Type};

impl Output<'_> {
    pub(super) fn list_functions(&mut self, tree: &mut Tree, options: &Options) {
        // On top of a C library, the standard `rt` runs `@init` functions itself, once its `main` has the arguments.
        let delays = options.wanted.contains("main")
            && tree.globals.values().any(|global| global.symbol == "__libc_init_array_start");
        let init = if delays { "__libc_init_array" } else { ".init_array" };
        for (role, name) in [(Role::Init, init), (Role::Fini, ".fini_array"), (Role::Test, "__test_array")] {
            let is_listed =
                |global: &Global| global.role == role && (role != Role::Test || self.units[global.unit].is_tested);
            let listed = Vec::from_iter(tree.globals.iter().filter(|(_, global)| is_listed(global)).map(|(id, _)| id));
            if !name.starts_with('.') {
                let (table, size) = self.table(tree, &listed, role);
                self.bounds.extend([(format!("{name}_start"), (table, 0)), (format!("{name}_end"), (table, size))]);
            } else if !listed.is_empty() {
                let (table, _) = self.table(tree, &listed, role);
                (self.module.symbols[table].section, self.module.symbols[table].used) = (Some(name.into()), true);
            }
        }
    }

    /// The addresses of functions, each after its name if it is a test; and the size of that.
    fn table(&mut self, tree: &mut Tree, functions: &[GlobalId], role: Role) -> (SymbolId, u64) {
        let any = tree.types.intern(Kind::Function(Rc::default()));
        let pointer = tree.types.pointer_to(any);
        let of = if role == Role::Test { tree.types.intern(Kind::Tuple([Type::STR, pointer].into())) } else { pointer };
        let array = tree.types.intern(Kind::Array(of, Length::Known(functions.len() as u64)));
        let entries = functions.iter().map(|&function| {
            let Global { name, span, .. } = &tree.globals[function];
            let address = node(Form::Address(node(Form::Global(function), any, *span)), pointer, *span);
            if role != Role::Test {
                return address;
            }
            let parts = [node(Form::Text(name[..].into()), Type::STR, *span), address];
            let parts = tree.types.layout(of).offsets.iter().copied().zip(parts).collect();
            node(Form::Record { parts, zeroed: true }, of, *span)
        });
        (self.anonymous(tree, &node(Form::Array(entries.collect()), array, Span::NONE)), tree.types.units(array))
    }

    /// Where a global lies: a symbol, and an offset from it.
    pub(super) fn location(&mut self, tree: &Tree, global: GlobalId) -> (SymbolId, u64) {
        self.bounds.get(&tree.globals[global].symbol).copied().unwrap_or_else(|| (self.symbol(tree, global), 0))
    }
}
