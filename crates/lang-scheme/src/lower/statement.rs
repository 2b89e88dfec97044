//! Statements.

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_ir::{self as ir, Likelihood, Terminator, Type, Value};

use super::writer::Writer;
use crate::flow::*;

/// The function whose statements are being lowered.
pub struct Body<'a> {
    pub id: FunctionId,
    pub function: &'a Function,
    pub values: SecondaryMap<Local, Option<Value>>,
    /// On every path to here.
    pub has_checked_stack: bool,
}

impl Body<'_> {
    pub fn bind(&mut self, locals: &[Local], values: Vec<Value>) {
        locals.iter().zip(values).for_each(|(&local, value)| self.values[local] = Some(value));
    }

    fn value(&self, local: Local) -> Value {
        self.values[local].expect("blocks come after those that define their operands")
    }
}

impl Writer<'_, '_> {
    pub fn operands(&mut self, atoms: &[Atom], body: &Body) -> Vec<Value> {
        let value = |atom: &Atom| match *atom {
            Atom::Local(local) => body.value(local),
            Atom::Number(number) => self.number(number),
            Atom::Code(entry) => self.address_of(self.unit.group_of(entry).symbol),
        };
        atoms.iter().map(value).collect()
    }

    pub fn statement(&mut self, statement: &Statement, body: &mut Body) {
        self.span = statement.span;
        self.check_stack(&statement.operation, body);
        let mut operands = self.operands(&statement.operands, body);
        let (locals, count) = (&body.function.locals, statement.results.len());
        let class = || statement.operands[0].local().map_or(Class::Optional, |local| locals[local].class);
        let values = match statement.operation {
            Operation::Arithmetic(binary) => vec![self.emit(ir::Operation::Binary(binary), &operands, self.word)],
            Operation::Compare(comparison) => {
                let truth = self.emit(ir::Operation::Compare(comparison), &operands, Type::BOOL);
                vec![self.widen(truth)]
            }
            Operation::Constant(ref constant) => vec![self.constant(constant, locals[statement.results[0]])],
            Operation::Load(global) => {
                let address = self.address_of(self.unit.globals[global]);
                self.load_all(address, 1)
            }
            Operation::Call(Callee::Known(callee)) => self.call_known(callee, operands),
            Operation::Call(Callee::Unknown(type_id)) => self.call_closure(type_id, operands),
            Operation::Foreign(id) => self.call_extern(id, &operands),
            Operation::Runtime(routine) => {
                operands.extend(routine.can_fail.then(|| self.place()));
                self.runtime(routine.symbol, &operands, count)
            }
            Operation::Construct { kind, reuses: Some(ref spare), .. } => {
                vec![self.reuse(body.value(spare.block), spare, kind, &statement.operands, &operands)]
            }
            Operation::Construct { kind, .. } => {
                let object =
                    if locals[statement.results[0]].is_owned { self.allocate(kind) } else { self.in_frame(kind) };
                self.store_all(object, &operands);
                vec![object]
            }
            Operation::KindOf => vec![self.kind_of(operands[0])],
            Operation::Unpack(_) => self.load_all(operands[0], count),
            Operation::Dismantle { kind, ref kept } => self.dismantle(operands[0], kind, kept, count > 0),
            Operation::Require(ref message) => return self.require(operands[0], message),
            Operation::Store(global) => {
                let address = self.address_of(self.unit.globals[global]);
                return self.store_all(address, &operands);
            }
            Operation::Tie(ref ties) => {
                return ties.iter().for_each(|&(from, field, to)| self.store(operands[from], field, operands[to]));
            }
            Operation::Retain => return self.retain(operands[0], class()),
            Operation::Release => return self.release(operands[0], class()),
            Operation::Discard(size) => {
                let size = self.number(size);
                return self.unless_zero(operands[0], Class::Optional, "__closure_free", &[operands[0], size]);
            }
        };
        body.bind(&statement.results, values);
    }

    /// Only recursion can take unbounded stack. It is checked before its first call, which spares the paths that make none.
    fn check_stack(&mut self, operation: &Operation, body: &mut Body) {
        let facts = &self.unit.calls.facts;
        let may_recurse = match *operation {
            Operation::Call(Callee::Known(callee)) => facts[callee].is_recursive,
            Operation::Call(Callee::Unknown(_)) | Operation::Foreign(_) => true,
            _ => false,
        };
        // Whatever an entry calls checks for itself, or is not recursive after all.
        if may_recurse && facts[body.id].is_recursive && body.function.entry_of.is_none() && !body.has_checked_stack {
            let top = self.emit(ir::Operation::StackPointer, &[], self.unit.layout().pointer_type());
            let arguments = [self.widen(top), self.place()];
            self.runtime("__closure_check_stack", &arguments, 0);
            body.has_checked_stack = true;
        }
    }

    fn require(&mut self, word: Value, message: &str) {
        let [holds, fails] = self.branch(word, Likelihood::Likely);
        self.block = fails;
        let arguments = [self.place(), self.text(message)];
        self.runtime("__closure_fail", &arguments, 0);
        self.end(Terminator::Unreachable);
        self.block = holds;
    }

    fn allocate(&mut self, kind: KindId) -> Value {
        let request = [self.number(self.unit.flow.kinds[kind].size()), self.number(kind.index()), self.place()];
        self.runtime("__closure_allocate", &request, 1)[0]
    }

    /// Makes an object in a spare block, if there is one after all. Only what differs is then written.
    fn reuse(&mut self, block: Value, spare: &Spare, kind: KindId, atoms: &[Atom], fields: &[Value]) -> Value {
        let (same, changed): (Vec<_>, _) =
            (0..atoms.len()).partition(|&index| spare.fields.get(index) == Some(&atoms[index]));
        let (after, [_, missing]) = (self.join(1), self.branch(block, Likelihood::Likely));
        if spare.kind != kind {
            self.set_kind(block, kind);
        }
        self.jump(after, &[block]);

        self.block = missing;
        let fresh = self.allocate(kind);
        same.into_iter().for_each(|index| self.store(fresh, index, fields[index]));
        self.jump(after, &[fresh]);

        let object = self.enter(after)[0];
        changed.into_iter().for_each(|index| self.store(object, index, fields[index]));
        object
    }

    fn unless_zero(&mut self, reference: Value, class: Class, routine: &str, arguments: &[Value]) {
        if class != Class::Optional {
            self.runtime(routine, arguments, 0);
            return;
        }
        let [_, after] = self.branch(reference, Likelihood::Unknown);
        self.runtime(routine, arguments, 0);
        self.jump(after, &[]);
        self.block = after;
    }

    fn retain(&mut self, reference: Value, class: Class) {
        self.unless_zero(reference, class, "__closure_retain", &[reference]);
    }

    pub fn release(&mut self, reference: Value, class: Class) {
        self.unless_zero(reference, class, "__closure_release", &[reference]);
    }

    fn dismantle(&mut self, object: Value, kind: KindId, kept: &[bool], is_reused: bool) -> Vec<Value> {
        let kind = &self.unit.flow.kinds[kind];
        let references = || kind.fields.iter().copied().enumerate().filter(|&(_, class)| class != Class::Plain);
        let (fields, after) = (self.load_all(object, kind.fields.len()), self.join(is_reused.into()));
        let is_unique = self.runtime("__closure_is_unique", &[object], 1)[0];
        let [_, shared] = self.branch(is_unique, Likelihood::Likely);
        references().filter(|&(index, _)| !kept[index]).for_each(|(index, class)| self.release(fields[index], class));
        if !is_reused {
            let size = self.number(kind.size());
            self.runtime("__closure_free", &[object, size], 0);
        }
        self.jump(after, &[object]);

        self.block = shared;
        references().filter(|&(index, _)| kept[index]).for_each(|(index, class)| self.retain(fields[index], class));
        self.runtime("__closure_release_shared", &[object], 0);
        let zero = self.number(0);
        self.jump(after, &[zero]);
        self.enter(after)
    }
}
