//! Checks the rules that every pass may rely on: types, dominance, phis and symbols.
//!
//! Blocks that cannot be reached are not looked at, and a phi may keep operands for them.

use cranelift_entity::SecondaryMap;
use isacc_bits::{FloatConversion, Resize, Unary, WIDEST, mask};
use isacc_source::Diagnostic;
use rustc_hash::FxHashSet;

use crate::analysis::{Dominators, Graph};
use crate::text::FunctionText;
use crate::*;

/// What is wrong, if anything. The caller knows where.
type Verdict = Result<(), String>;

fn require(holds: bool, complaint: &str) -> Verdict {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

/// Checks every symbol and function, and reports the first fault.
pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    let mut names = FxHashSet::default();
    let labels = module
        .functions()
        .flat_map(|(id, function)| function.labels.iter().map(move |&(label, _)| (label, id)))
        .collect();
    for (id, symbol) in &module.symbols {
        require(names.insert(&symbol.name), "another symbol has this name")
            .and_then(|()| check_symbol(module, id, &labels))
            .map_err(|complaint| {
                Diagnostic::error(symbol.span, format!("invalid IR in `{}`: {complaint}", symbol.name))
            })?;
        if let Some(function) = symbol.function() {
            verify_function(module, &symbol.name, function)?;
        }
    }
    Ok(())
}

fn check_symbol(module: &Module, id: SymbolId, labels: &FxHashSet<(SymbolId, SymbolId)>) -> Verdict {
    let symbol = &module.symbols[id];
    require(symbol.alignment.is_power_of_two(), "the alignment is not a power of two")?;
    match &symbol.definition {
        Definition::Declared => Ok(()),
        Definition::Function(_) => require(symbol.is_code, "a function is not marked as code"),
        Definition::Data(data) => {
            require(!symbol.is_code, "data is marked as code").and_then(|()| check_data(module, data))
        }
        Definition::Alias(_) => require(module.resolve_alias(id).is_some(), "the alias leads to no definition"),
        Definition::Label(owner) => require(labels.contains(&(id, *owner)), "its function has no such label"),
    }
}

fn check_data(module: &Module, data: &Data) -> Verdict {
    require(data.units.len() as u64 <= data.size, "there are more units than the size")?;
    require(data.units.iter().all(|&unit| u128::from(unit) <= mask(module.layout.unit)), "a unit is too wide")?;
    let mut end = 0;
    for address in &data.addresses {
        require(module.symbols.is_valid(address.symbol), "an address is of no symbol")?;
        require(address.offset >= end, "addresses overlap or are out of order")?;
        end = address.offset.saturating_add(module.layout.size_of(Type::Int(address.width)));
    }
    require(end <= data.size, "an address lies past the end")
}

/// Checks one function. It need not be in `module` at the moment, but its symbols are.
pub fn verify_function(module: &Module, name: &str, function: &Function) -> Result<(), Diagnostic> {
    let error = |span, complaint: String| Diagnostic::error(span, format!("invalid IR in `{name}`: {complaint}"));
    check_indices(function).map_err(|complaint| error(function.blocks[Function::ENTRY].span, complaint))?;
    let graph = Graph::of(function);
    let mut checker =
        Checker { module, function, dominators: Dominators::new(&graph), graph: &graph, places: SecondaryMap::new() };
    for &block in &graph.order {
        for (position, &value) in function.blocks[block].instructions.iter().enumerate() {
            checker.places[value] = Some(Place { block, position });
        }
    }
    let text = || FunctionText::new(function, Some(module));
    let report = |span, line: String, complaint: String| {
        error(span, format!("{complaint}, at `{line}`")).note(text().whole(&format!("@{name}"), ""))
    };
    for &block in &graph.order {
        let data = &function.blocks[block];
        for (position, &value) in data.instructions.iter().enumerate() {
            let verdict = checker.instruction(value, Place { block, position });
            verdict.map_err(|complaint| report(function.values[value].span, text().instruction(value), complaint))?;
        }
        checker
            .terminator(block)
            .map_err(|complaint| report(data.span, text().terminator(&data.terminator), complaint))?;
    }
    Ok(())
}

/// What must hold before the function can even be walked.
fn check_indices(function: &Function) -> Verdict {
    let Function { blocks, values, slots, labels, signature, .. } = function;
    let targets = blocks.values().flat_map(|block| block.terminator.successors());
    require(
        targets.chain(labels.iter().map(|&(_, block)| block)).all(|block| blocks.is_valid(block)),
        "a block does not exist",
    )?;
    let placed = blocks.values().flat_map(|block| block.instructions.iter().chain(block.terminator.operands()));
    let operands = values.values().flat_map(|instruction| &instruction.operands);
    require(placed.chain(operands).all(|&value| values.is_valid(value)), "a value does not exist")?;
    require(slots.values().all(|slot| slot.alignment.is_power_of_two()), "a slot's alignment is not a power of two")?;
    let mut homes = slots.values().filter_map(|slot| slot.home_of);
    require(homes.all(|home| (home as usize) < signature.parameters.len()), "a slot is the home of no parameter")
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    block: Block,
    position: usize,
}

impl Place {
    fn end_of(block: Block) -> Place {
        Place { block, position: usize::MAX }
    }
}

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    graph: &'a Graph,
    dominators: Dominators,
    places: SecondaryMap<Value, Option<Place>>,
}

fn is_value_type(value: Type) -> bool {
    matches!(value, Type::Int(1..=WIDEST) | Type::Float(32 | 64))
}

impl Checker<'_> {
    /// Checks that `value` is there to be used at `user`.
    fn available(&self, value: Value, user: Place) -> Verdict {
        let Instruction { operation, result, .. } = &self.function.values[value];
        let layout = &self.module.layout;
        match *operation {
            Operation::Constant(bits) => require(bits <= mask(result.width()), "a constant is wider than its type"),
            Operation::Undefined => Ok(()),
            Operation::Parameter(index) => {
                let passed = self.function.signature.parameters.get(index as usize);
                require(
                    passed.is_some_and(|passed| passed.operand_type(layout) == *result),
                    "a parameter differs from the signature",
                )
            }
            Operation::Symbol(id) => require(
                self.module.symbols.is_valid(id) && matches!(result, Type::Int(_)),
                "a symbol's address is invalid",
            ),
            Operation::Slot(slot) => require(
                self.function.slots.is_valid(slot) && *result == layout.pointer_type(),
                "a slot's address is invalid",
            ),
            _ => {
                let place = self.places[value].ok_or("an operand is in no reachable block")?;
                let earlier = place.block != user.block || place.position < user.position;
                require(
                    earlier && self.dominators.dominates(place.block, user.block),
                    "an operand does not dominate its use",
                )
            }
        }
    }

    fn has_type(&self, value: Value, expected: Option<Type>) -> Verdict {
        match (self.function.type_of(value), expected) {
            (found, Some(expected)) if found != expected => {
                Err(format!("an operand is `{found}` and not `{expected}`"))
            }
            (found, _) => require(is_value_type(found), "an operand has no value"),
        }
    }

    fn instruction(&self, value: Value, place: Place) -> Verdict {
        let Instruction { operation, operands, result, .. } = &self.function.values[value];
        require(!operation.floats(), "a floating value is in a block")?;
        require(self.places[value] == Some(place), "an instruction is in two places")?;
        require(operands.len() == operation.operand_count(), "the number of operands is wrong")?;
        let fixed = operation.result_type(&self.module.layout);
        require(fixed.map_or(is_value_type(*result), |fixed| fixed == *result), "the result has the wrong type")?;
        match operation {
            Operation::Phi(sources) => return self.phi(sources, value, place),
            Operation::Result(index) => {
                let output = self.function.values[operands[0]].operation.outputs().nth(*index as usize);
                require(output == Some(*result), "the operand has no such result")?;
                require(
                    self.places[operands[0]].is_some_and(|source| source.block == place.block),
                    "the operand is in another block",
                )?;
                return self.available(operands[0], place);
            }
            _ => {}
        }
        let first = operands.first().map_or(Type::Void, |&first| self.function.type_of(first));
        let subject = if operation.compares() { first } else { *result };
        for (index, &operand) in operands.iter().enumerate() {
            self.available(operand, place)?;
            self.has_type(operand, operation.operand_type(index, subject, &self.module.layout))?;
        }
        require(accepts(operation, first, *result), "the operation does not apply to these types")?;
        self.details(operation)
    }

    /// Checks what an operation holds besides its operands.
    fn details(&self, operation: &Operation) -> Verdict {
        let aligned = |alignment: u64| require(alignment.is_power_of_two(), "the alignment is not a power of two");
        match operation {
            _ if let Some(access) = operation.access() => aligned(access.alignment.into()),
            Operation::Allocate(alignment) => aligned(*alignment),
            Operation::VariadicStart => {
                require(self.function.signature.named.is_some(), "the function is not variadic")
            }
            Operation::Assembly(assembly) => check_assembly(assembly),
            _ => Ok(()),
        }
    }

    fn phi(&self, sources: &[Block], phi: Value, Place { block, position }: Place) -> Verdict {
        let Function { blocks, values, .. } = self.function;
        let before = blocks[block].instructions[..position].last();
        require(
            before.is_none_or(|&before| matches!(values[before].operation, Operation::Phi(_))),
            "a phi is not first in its block",
        )?;
        let mut missing: FxHashSet<Block> = self.graph.predecessors[block].iter().copied().collect();
        for (&source, &operand) in
            sources.iter().zip(&values[phi].operands).filter(|&(&source, _)| self.graph.reaches(source))
        {
            require(missing.remove(&source), "a phi names a block twice, or one that is no predecessor")?;
            self.available(operand, Place::end_of(source))?;
            self.has_type(operand, Some(values[phi].result))?;
        }
        require(missing.is_empty() && block != Function::ENTRY, "a phi lacks an operand for a predecessor")
    }

    fn terminator(&self, block: Block) -> Verdict {
        let (terminator, layout) = (&self.function.blocks[block].terminator, &self.module.layout);
        terminator.operands().iter().try_for_each(|&operand| self.available(operand, Place::end_of(block)))?;
        require(terminator.successors().all(|target| target != Function::ENTRY), "the entry block has a predecessor")?;
        match terminator {
            Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
            Terminator::Branch { condition, .. } => self.has_type(*condition, Some(Type::BOOL)),
            Terminator::Table { index, .. } => self.has_type(*index, Some(layout.pointer_type())),
            Terminator::Indirect { address, .. } => self.has_type(*address, Some(layout.code_pointer_type())),
            Terminator::Switch { value, cases, .. } => {
                let Type::Int(width) = self.function.type_of(*value) else {
                    return Err("a switch is not on an integer".into());
                };
                let mut seen = FxHashSet::default();
                require(
                    cases.iter().all(|&(case, _)| case <= mask(width) && seen.insert(case)),
                    "a case is repeated or too wide",
                )
            }
            Terminator::Return(values) => {
                let results = &self.function.signature.results;
                require(values.len() == results.len(), "the number of results differs from the signature")?;
                values.iter().zip(results).try_for_each(|(&value, &(result, _))| self.has_type(value, Some(result)))
            }
        }
    }
}

/// Whether an operation can take its first operand, and give its result, in these types.
fn accepts(operation: &Operation, from: Type, to: Type) -> bool {
    use FloatConversion::{FromSigned, FromUnsigned, Reinterpret, ToSigned, ToUnsigned};
    use Type::{Float, Int};
    match operation {
        Operation::Unary(Unary::SwapBytes) => matches!(from, Int(width) if width % 8 == 0),
        Operation::Unary(_) | Operation::Binary(_) | Operation::Compare(_) => matches!(from, Int(_)),
        Operation::Load(_) | Operation::Store(_) | Operation::Copy(_) | Operation::Fill(_) => matches!(from, Int(_)),
        Operation::FloatUnary(_) | Operation::FloatBinary(_) | Operation::FloatCompare(_) => matches!(from, Float(_)),
        Operation::Resize(Resize::Truncate) => matches!((from, to), (Int(from), Int(to)) if to < from),
        Operation::Resize(_) => matches!((from, to), (Int(from), Int(to)) if to > from),
        Operation::FloatConvert(FromSigned | FromUnsigned) => matches!((from, to), (Int(_), Float(_))),
        Operation::FloatConvert(ToSigned | ToUnsigned) => matches!((from, to), (Float(_), Int(_))),
        Operation::FloatConvert(FloatConversion::Resize) => matches!((from, to), (Float(_), Float(_))) && from != to,
        Operation::FloatConvert(Reinterpret) => from.width() == to.width() && from != to,
        _ => true,
    }
}

fn check_assembly(assembly: &Assembly) -> Verdict {
    let (outputs, all) = (assembly.outputs.len(), assembly.outputs.len() + assembly.inputs.len());
    let is_beyond = |piece: &TemplatePiece| matches!(piece, TemplatePiece::Operand { index, .. } if *index >= all);
    require(!assembly.template.iter().any(is_beyond), "the template names no operand")?;
    let is_loose = |input: &Constraint| matches!(input, Constraint::Tied(output) if *output >= outputs);
    require(!assembly.inputs.iter().any(is_loose), "an input is tied to no output")
}
