//! Writes `_Closure_destroy`, which frees an object whose last owner has released it, and all that dies with it.
//!
//! It is a loop with a case for each shape of object. The objects that wait their turn are linked through their own
//! counts, so it takes no stack however deep the data is.

use cranelift_entity::EntityRef;
use isacc_ir::{Definition, Inlining, Likelihood, Terminator, Value};
use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::Unit;
use super::writer::{Writer, words};
use crate::flow::*;

impl Unit<'_> {
    pub(super) fn define_destroy(&mut self) {
        let (flow, signature) = (self.flow, words(self.word, 1, 0));
        let mut writer = Writer::new(self, signature, Span::NONE);
        writer.function.attributes.inlining = Inlining::Never;
        let (round, next) = (writer.join(2), writer.join(1));
        let first = [writer.parameter(0, writer.word), writer.number(0)];
        writer.jump(round, &first);

        let phis = writer.enter(round);
        let (object, waiting, value) = (phis[0], phis[1], writer.kind_of(phis[0]));
        let (mut shapes, mut cases) = (FxHashMap::default(), Vec::new());
        // Objects without fields are constants, apart from strings.
        for (id, kind) in flow.kinds.iter().filter(|&(id, kind)| id == ObjectKind::STRING || !kind.fields.is_empty()) {
            let block = *shapes.entry((&kind.fields, kind.is_in_ring)).or_insert_with(|| {
                let block = writer.function.add_block();
                writer.block = block;
                let waiting = writer.destroy(kind, object, waiting);
                writer.jump(next, &[waiting]);
                block
            });
            cases.push((id.index() as u128, block));
        }
        let otherwise = writer.function.add_block();
        writer.block = otherwise;
        writer.runtime("__closure_freed_twice", &[], 0);
        writer.block = round;
        writer.end(Terminator::Switch { value, cases, otherwise });

        let waiting = writer.enter(next)[0];
        let [_, done] = writer.branch(waiting, Likelihood::Unknown);
        let later = writer.runtime("__closure_next_condemned", &[waiting], 1)[0];
        writer.jump(round, &[waiting, later]);
        writer.block = done;
        writer.end(Terminator::Return(Default::default()));

        let (function, symbol) = (writer.function, self.external("_Closure_destroy", true, Span::NONE));
        self.module.symbols[symbol].definition = Definition::Function(function.into());
    }
}

impl Writer<'_, '_> {
    /// Gives the list of the objects that wait, with those added that die with this one.
    fn destroy(&mut self, kind: &ObjectKind, object: Value, mut waiting: Value) -> Value {
        if kind.fields.is_empty() {
            self.runtime("__closure_free_string", &[object], 0);
            return waiting;
        }
        if kind.is_in_ring {
            let link = self.number(kind.fields.len() - 1);
            return self.runtime("__closure_leave_ring", &[object, link, waiting], 1)[0];
        }
        // The first field is then freed first, which keeps the list short where the last is the rest of a list.
        for (index, _) in kind.fields.iter().enumerate().rev().filter(|&(_, &class)| class != Class::Plain) {
            let field = self.load(object, index);
            waiting = self.runtime("__closure_condemn", &[field, waiting], 1)[0];
        }
        let size = self.number(kind.size());
        self.runtime("__closure_free", &[object, size], 0);
        waiting
    }
}
