//! The C convention: calls of closures and of externs, and the entries of closures.
//!
//! A value of one word is a scalar, and one of several is a structure of words.

use isacc_bits::{Comparison, Resize};
use isacc_ir::{Extension, MOST_SCALARS, Operation, Parameter, Returned, Shape, Signature, Terminator, Type, Value};

use super::Unit;
use super::writer::Writer;
use crate::tree::ExternId;
use crate::types::{DataId, Head, TypeId};

/// How one value crosses between the two conventions.
#[derive(Clone, Copy)]
pub enum Crossing {
    /// A `Unit` takes a register as an argument, and none as a result.
    Words(usize),
    /// It leaves as a whole word, but C promises only a `_Bool`.
    Bool,
    Pointer,
    CInt,
    /// A `String` as an extern sees it.
    Characters,
}

pub struct Convention {
    parameters: Vec<Crossing>,
    result: Crossing,
}

impl Crossing {
    fn words(self) -> usize {
        if let Crossing::Words(count) = self { count } else { 1 }
    }
}

impl Unit<'_> {
    fn crossings(&mut self, function: TypeId) -> Vec<Crossing> {
        let parts = self.layouts.types.arguments(function).to_vec();
        let crossing = |part: TypeId| match self.layouts.types.head(part) {
            Some(Head::Data(DataId::BOOL)) => Crossing::Bool,
            Some(Head::Function) => Crossing::Pointer,
            _ => Crossing::Words(self.layouts.classes(part).len()),
        };
        parts.into_iter().map(crossing).collect()
    }

    pub(super) fn closure_convention(&mut self, function: TypeId) -> Convention {
        Convention::new([vec![Crossing::Pointer], self.crossings(function)].concat())
    }

    fn extern_convention(&mut self, id: ExternId) -> Convention {
        let declared = &self.layouts.declarations.externs[id];
        let function = self.layouts.types.ground(declared.type_id, &Default::default());
        let mut crossings = self.crossings(function);
        for ((crossing, &part), &is_c_int) in
            crossings.iter_mut().zip(self.layouts.types.arguments(function)).zip(&declared.is_c_int)
        {
            match self.layouts.types.head(part) {
                _ if is_c_int => *crossing = Crossing::CInt,
                Some(Head::String) => *crossing = Crossing::Characters,
                _ => {}
            }
        }
        Convention::new(crossings)
    }

    fn scalar(&self, crossing: Crossing) -> (Type, Extension) {
        match crossing {
            Crossing::Pointer | Crossing::Characters => (self.layout().pointer_type(), Extension::Zero),
            Crossing::CInt => (Type::Int(self.layout().int), Extension::Sign),
            Crossing::Words(_) | Crossing::Bool => (self.word, Extension::Sign),
        }
    }

    fn shape(&self, words: usize) -> Shape {
        let listed = if words <= MOST_SCALARS { words as u64 } else { 0 };
        Shape {
            size: words as u64 * self.word_size(),
            alignment: self.layout().alignment_of(self.word),
            scalars: (0..listed).map(|index| (index * self.word_size(), self.word)).collect(),
            returned: Returned::Whole,
        }
    }

    pub(super) fn signature(&self, convention: &Convention) -> Signature {
        let parameter = |&crossing: &Crossing| match (crossing.words(), self.scalar(crossing)) {
            (words @ 2.., _) => Parameter::Aggregate(self.shape(words)),
            (_, (scalar, extension)) => Parameter::Scalar(scalar, extension),
        };
        let words = convention.result.words();
        let address = (words > 1).then(|| Parameter::ResultAddress(self.shape(words)));
        Signature {
            parameters: address.into_iter().chain(convention.parameters.iter().map(parameter)).collect(),
            results: Vec::from_iter((words == 1).then(|| self.scalar(convention.result))),
            named: None,
        }
    }
}

impl Convention {
    /// From the parameters, then the result.
    fn new(mut parameters: Vec<Crossing>) -> Convention {
        Convention { result: parameters.pop().unwrap_or(Crossing::Words(0)), parameters }
    }
}

impl Writer<'_, '_> {
    fn send(&mut self, crossing: Crossing, words: &[Value]) -> Value {
        let word = match (crossing, words) {
            (_, []) => self.number(0),
            (Crossing::Characters, &[string]) => self.step(string, 1),
            (_, &[word]) => word,
            _ => {
                let slot = self.slot(words.len());
                self.store_all(slot, words);
                return self.pointer(slot);
            }
        };
        self.resize(word, self.unit.scalar(crossing).0, Resize::SignExtend)
    }

    /// `value` is a scalar, or the address of a structure.
    fn receive(&mut self, crossing: Crossing, value: Value) -> Vec<Value> {
        let word = self.resize(
            value,
            self.word,
            if let Crossing::CInt = crossing { Resize::SignExtend } else { Resize::ZeroExtend },
        );
        match crossing {
            Crossing::Words(1) | Crossing::Pointer | Crossing::CInt => vec![word],
            Crossing::Words(count) => self.load_all(word, count),
            Crossing::Bool => {
                let low = self.resize(word, Type::Int(self.unit.layout().unit), Resize::ZeroExtend);
                let zero = self.function.constant(self.function.type_of(low), 0);
                let truth = self.emit(Operation::Compare(Comparison::NotEqual), &[low, zero], Type::BOOL);
                vec![self.widen(truth)]
            }
            Crossing::Characters => {
                let place = self.place();
                self.runtime("__closure_copy_characters", &[word, place], 1)
            }
        }
    }

    fn call_as(&mut self, convention: &Convention, callee: Value, mut words: &[Value]) -> Vec<Value> {
        let address = (convention.result.words() > 1).then(|| self.slot(convention.result.words()));
        let mut arguments = Vec::from_iter(address.map(|address| self.pointer(address)));
        for &crossing in &convention.parameters {
            arguments.push(self.send(crossing, words.split_off(..crossing.words()).unwrap_or_default()));
        }
        let results = self.call(callee, self.unit.signature(convention), &arguments);
        address.or(results.first().copied()).map_or(Vec::new(), |value| self.receive(convention.result, value))
    }

    pub fn call_closure(&mut self, type_id: TypeId, mut operands: Vec<Value>) -> Vec<Value> {
        let (convention, code) = (self.unit.closure_convention(type_id), self.load(operands[0], 0));
        let code = self.resize(code, self.unit.layout().code_pointer_type(), Resize::ZeroExtend);
        operands[0] = self.step(operands[0], 1);
        self.call_as(&convention, code, &operands)
    }

    pub fn call_extern(&mut self, id: ExternId, operands: &[Value]) -> Vec<Value> {
        let declared = &self.unit.layouts.declarations.externs[id];
        let (convention, symbol) =
            (self.unit.extern_convention(id), self.unit.external(&declared.name, true, declared.span));
        let callee = self.symbol(symbol);
        self.call_as(&convention, callee, operands)
    }

    /// The words that an entry is given: the closure itself, then the arguments.
    pub fn entry_parameters(&mut self, type_id: TypeId) -> Vec<Value> {
        let (convention, mut words) = (self.unit.closure_convention(type_id), Vec::new());
        for (index, &crossing) in (usize::from(convention.result.words() > 1)..).zip(&convention.parameters) {
            let passed = self.unit.scalar(if crossing.words() > 1 { Crossing::Pointer } else { crossing }).0;
            let parameter = self.parameter(index, passed);
            words.extend(self.receive(crossing, parameter));
        }
        words[0] = self.step(words[0], -1);
        words
    }

    pub fn return_from_entry(&mut self, type_id: TypeId, words: &[Value]) {
        let result = self.unit.closure_convention(type_id).result;
        if words.len() > 1 {
            let address = self.parameter(0, self.unit.layout().pointer_type());
            let address = self.widen(address);
            self.store_all(address, words);
        }
        let scalar = (words.len() == 1).then(|| self.send(result, words));
        self.end(Terminator::Return(scalar.into_iter().collect()));
    }
}
