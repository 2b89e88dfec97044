//! The specialized tree to functions of blocks.

mod case;
mod closure;
mod expression;
mod job;
mod primitive;

use std::collections::VecDeque;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isacc_source::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::flow::*;
use crate::layout::{LARGEST_FLAT, Layouts};
use crate::tree::*;
use crate::types::TypeId;
use crate::{captives, too_complex};
use closure::Code;
use job::Job;

/// A header has a `short` for the kind, and the runtime keeps the highest for itself.
const MOST_KINDS: usize = 0xFFF0;

type Converted<T> = Result<T, Diagnostic>;

/// The words of one value.
type Words = Vec<Atom>;

/// Where the value of an expression goes.
#[derive(Clone, Copy)]
enum Destination {
    Return,
    Join(BlockId),
}

/// Where a top-level value is kept for the functions that mention it.
#[derive(Clone, Default)]
struct Global {
    words: Vec<GlobalId>,
    is_set: Option<GlobalId>,
    /// A number needs no word.
    number: Option<i128>,
}

struct Converter<'a, 'd> {
    variables: &'a Variables,
    layouts: &'a mut Layouts<'d>,
    flow: Flow,
    globals: FxHashMap<VariableId, Global>,
    /// What is known of the variables that are bound to lambdas.
    codes: FxHashMap<VariableId, Code>,
    /// The lambdas of `let`s that need a closure.
    is_value: SecondaryMap<VariableId, bool>,
    /// The closures of top-level functions.
    function_closures: FxHashMap<VariableId, Constant>,
    jobs: VecDeque<Job<'a>>,

    function: Function,
    block: BlockId,
    values: FxHashMap<VariableId, Words>,
}

pub fn convert(steps: &[Step], variables: &Variables, layouts: &mut Layouts, span: Span) -> Converted<Flow> {
    let flow = Flow {
        functions: PrimaryMap::from_iter([Function::default()]),
        kinds: [ObjectKind::STRING, ObjectKind::LITERAL].map(|_| ObjectKind::default()).into_iter().collect(),
        closures: Vec::new(),
        globals: PrimaryMap::new(),
    };
    let mut converter = Converter {
        variables,
        layouts,
        flow,
        globals: FxHashMap::default(),
        codes: FxHashMap::default(),
        is_value: captives::find_values(steps),
        function_closures: FxHashMap::default(),
        jobs: VecDeque::new(),
        function: Function::default(),
        block: Function::START,
        values: FxHashMap::default(),
    };
    converter.main(steps, span)?;
    while let Some(job) = converter.jobs.pop_front() {
        converter.run(job)?;
    }
    if converter.flow.kinds.len() > MOST_KINDS {
        return Err(too_complex(span));
    }
    Ok(converter.flow)
}

impl<'a> Converter<'a, '_> {
    fn main(&mut self, steps: &'a [Step], span: Span) -> Converted<()> {
        steps.iter().flat_map(Step::bindings).try_for_each(|binding| self.declare(binding))?;
        self.begin("main", span, Vec::new());
        steps.iter().try_for_each(|step| self.step(step))?;
        self.end(Transfer::Exit, vec![Atom::ZERO], span);
        self.finish(Flow::MAIN);
        Ok(())
    }

    fn declare(&mut self, Binding { variable: id, value }: &'a Binding) -> Converted<()> {
        let variable = &self.variables[*id];
        match (variable.home, &value.kind) {
            (Home::Function, Kind::Lambda(lambda)) => self.lift(*id, lambda, [].into(), value.span),
            (Home::Global, kind) => {
                let number = if let Kind::Literal(Literal::Integer(number)) = kind { Some(*number) } else { None };
                let classes = self.classes(variable.type_id, variable.span)?;
                let mut word = |class: Class| self.flow.globals.push((variable.name.clone(), class));
                let words = classes.into_iter().filter(|_| number.is_none()).map(&mut word).collect();
                self.globals
                    .insert(*id, Global { words, is_set: variable.may_be_unset.then(|| word(Class::Plain)), number });
            }
            _ => {}
        }
        Ok(())
    }

    fn classes(&mut self, type_id: TypeId, span: Span) -> Converted<Vec<Class>> {
        let classes = self.layouts.classes(type_id);
        self.check_layouts(span).map(|()| classes.to_vec())
    }

    fn check_layouts(&self, span: Span) -> Converted<()> {
        match self.layouts.has_overflowed {
            true if self.layouts.types.is_exhausted() => Err(too_complex(span)),
            true => Err(Diagnostic::error(span, format!("a value here takes more than {LARGEST_FLAT} words"))
                .note("a `data` type that is not recursive is passed by value, with all that it holds")),
            false => Ok(()),
        }
    }

    fn begin(&mut self, name: &str, span: Span, results: Vec<Class>) {
        self.function = Function { name: name.into(), span, results, ..Function::default() };
        self.block = self.new_block();
        self.values.clear();
    }

    fn finish(&mut self, id: FunctionId) {
        self.function.sort_blocks();
        self.flow.functions[id] = std::mem::take(&mut self.function);
    }

    fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default())
    }

    fn add_parameters(&mut self, block: BlockId, classes: &[Class]) -> Words {
        let locals = self.function.locals(classes);
        self.function.blocks[block].parameters.extend(&locals);
        atoms(&locals)
    }

    /// Makes a variable a parameter of a block.
    fn receive(&mut self, block: BlockId, id: VariableId) -> Converted<()> {
        let classes = self.classes(self.variables[id].type_id, self.variables[id].span)?;
        let words = self.add_parameters(block, &classes);
        self.values.insert(id, words);
        Ok(())
    }

    fn emit(&mut self, operation: Operation, operands: Words, classes: &[Class], span: Span) -> Words {
        let results = self.function.locals(classes);
        let words = atoms(&results);
        self.function.blocks[self.block].statements.push(Statement { operation, operands, results, span });
        words
    }

    fn end(&mut self, transfer: Transfer, operands: Words, span: Span) {
        let block = &mut self.function.blocks[self.block];
        (block.transfer, block.operands, block.span) = (transfer, operands, span);
    }

    /// Ends the block with a choice, and gives a new block for each of `numbers` and one for all others.
    fn switch(&mut self, word: Atom, numbers: &[i128], span: Span) -> Vec<BlockId> {
        let blocks = Vec::from_iter((0..=numbers.len()).map(|_| self.new_block()));
        let cases = numbers.iter().copied().zip(blocks.iter().copied()).collect();
        self.end(Transfer::Switch(cases, blocks[numbers.len()]), vec![word], span);
        blocks
    }

    fn deliver(&mut self, words: Words, destination: Destination, span: Span) {
        match destination {
            Destination::Return => self.end(Transfer::Return, words, span),
            Destination::Join(block) => self.end(Transfer::Jump(block), words, span),
        }
    }
}
