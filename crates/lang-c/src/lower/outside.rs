//! Refuses to share a `long double` with code for which it is a wider type.

use isacc_ir::{Linkage, SymbolId};
use isacc_source::{Diagnostic, Span};

use super::Unit;
use crate::Outside;
use crate::tree::{Definition, EntityId};
use crate::types::Type;

impl Unit<'_> {
    /// Checks a variable that outside code defines or may use, and a function that it may call.
    pub(super) fn check_shared(&mut self, id: EntityId, symbol: SymbolId) {
        let (entity, symbol) = (&self.tree[id], &self.module.symbols[symbol]);
        let is_shared = match (&self.options.wider_long_double, &entity.definition) {
            (None, _) => false,
            _ if matches!(symbol.linkage, Linkage::Internal | Linkage::InlineOnly) => false,
            (_, Definition::Declared) if symbol.is_code => false,
            (Some(Outside::AllOtherFiles), _) => true,
            (Some(Outside::Only { mentioned, .. }), _) => mentioned.contains(&symbol.name),
        };
        if is_shared {
            let types = self.types;
            let passed =
                types.prototype(entity.of).into_iter().flat_map(|of| of.parameters.iter().copied().chain([of.result]));
            self.refuse_long_double(passed.chain([entity.of]), entity.span);
        }
    }

    /// Checks the arguments and the result of a call. Without a `callee` it is through a pointer.
    pub(super) fn check_call(&mut self, callee: Option<EntityId>, passed: impl Iterator<Item = Type>, span: Span) {
        let is_outside = match &self.options.wider_long_double {
            None => false,
            _ if callee.is_some_and(|id| !matches!(self.tree[id].definition, Definition::Declared)) => false,
            Some(Outside::AllOtherFiles) => true,
            Some(Outside::Only { defined, .. }) => {
                callee.and_then(|id| self.symbol_name(id)).is_some_and(|name| defined.contains(self.names.text(name)))
            }
        };
        if is_outside {
            self.refuse_long_double(passed, span);
        }
    }

    fn refuse_long_double(&mut self, mut shared: impl Iterator<Item = Type>, span: Span) {
        if shared.any(|of| self.types.holds_long_double(of)) {
            let error = Diagnostic::error(span, "a `long double` cannot be shared with outside code");
            self.diagnostics
                .push(error.note("it is `double` here, and wider for this platform's other compilers; use `double`"));
        }
    }
}
