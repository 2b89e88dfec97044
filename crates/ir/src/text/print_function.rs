//! Prints a function. The verifier shows broken ones with this, so it takes little on trust.

use std::fmt::{self, Display, Formatter, Write};

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_bits::{FloatConversion, signed};

use super::names::{quoted, symbol_name};
use super::{INLININGS, LIKELIHOODS, flag, list, word_for};
use crate::analysis::Graph;
use crate::*;

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Type::Void => write!(out, "void"),
            Type::Int(width) => write!(out, "i{width}"),
            Type::Float(width) => write!(out, "f{width}"),
        }
    }
}

impl Display for Parameter {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (word, shape) = match self {
            Parameter::Scalar(scalar, extension) => {
                return write!(out, "{scalar}{}", flag(*extension == Extension::Sign, "signed"));
            }
            Parameter::Aggregate(shape) => ("aggregate", shape),
            Parameter::ResultAddress(shape) => ("result", shape),
        };
        let scalars: String = shape.scalars.iter().map(|(offset, scalar)| format!(", {scalar} at {offset}")).collect();
        let returned = match shape.returned {
            Returned::Whole => "",
            Returned::Apart => " apart",
            Returned::WithStatus => " apart status",
        };
        write!(out, "{word}[size {} align {}{returned}{scalars}]", shape.size, shape.alignment)
    }
}

/// Without its module a function does not know names, so symbols are numbers here.
/// [`Module::symbol_text`] gives text that can be parsed.
impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&FunctionText::new(self, None).whole("", ""))
    }
}

fn constant(bits: u128, value: Type) -> String {
    match value {
        Type::Int(width @ 2..=128) => signed(bits, width).to_string(),
        Type::Float(width) => match f64::from_bits(FloatConversion::Resize.apply(bits, width, 64) as u64) {
            number if !number.is_finite() => format!("{bits:#x}"),
            number if width == 32 => format!("{:?}", number as f32),
            number => format!("{number:?}"),
        },
        _ => bits.to_string(),
    }
}

/// A signature with the name or operand that each parameter has.
fn signature(signature: &Signature, operand: impl Fn(usize) -> String) -> String {
    let parameters = signature.parameters.iter().enumerate();
    let mut parameters: Vec<String> =
        parameters.map(|(index, passed)| format!("{passed} {}", operand(index))).collect();
    if let Some(named) = signature.named {
        parameters.insert(named.min(parameters.len()), "...".into());
    }
    let results = signature.results.iter().map(|&(result, extension)| Parameter::Scalar(result, extension).to_string());
    format!("({}){}", list(parameters), flag(!signature.results.is_empty(), &format!("-> {}", list(results))))
}

pub(crate) struct FunctionText<'a> {
    function: &'a Function,
    module: Option<&'a Module>,
    layout: &'a DataLayout,
    graph: Graph,
    block_numbers: SecondaryMap<Block, Option<usize>>,
    value_numbers: SecondaryMap<Value, Option<usize>>,
    slot_numbers: SecondaryMap<SlotId, Option<usize>>,
}

impl<'a> FunctionText<'a> {
    pub fn new(function: &'a Function, module: Option<&'a Module>) -> FunctionText<'a> {
        let mut text = FunctionText {
            function,
            module,
            layout: module.map_or(&DataLayout::ILP32, |module| &module.layout),
            graph: Graph::of(function),
            block_numbers: SecondaryMap::new(),
            value_numbers: SecondaryMap::new(),
            slot_numbers: SecondaryMap::new(),
        };
        let mut shown: Vec<Block> = function.labels.iter().map(|&(_, block)| block).collect();
        shown.extend(&text.graph.order);
        shown.sort();
        shown.dedup();
        let mut next_value = function.signature.parameters.len()..;
        for (number, &block) in shown.iter().enumerate() {
            text.block_numbers[block] = Some(number);
            for &value in function.blocks[block].instructions.iter().filter(|_| text.graph.reaches(block)) {
                let Instruction { operation, result, .. } = &function.values[value];
                if *result != Type::Void || operation.outputs().next().is_some() {
                    text.value_numbers[value] = next_value.next();
                }
            }
        }
        for (number, slot) in function.mentioned_slots().into_iter().enumerate() {
            text.slot_numbers[slot] = Some(number);
        }
        text
    }

    pub fn whole(&self, name: &str, symbol_attributes: &str) -> String {
        let Function { attributes, slots, blocks, labels, .. } = self.function;
        let mut text = format!("function {name}{}", signature(&self.function.signature, |index| format!("%{index}")));
        text += symbol_attributes;
        text += &word_for(&INLININGS, attributes.inlining);
        text += &(flag(attributes.naked, "naked") + &flag(attributes.interrupt, "interrupt"));
        text += &(flag(attributes.cold, "cold") + " {\n");
        for (number, slot) in slots.iter().filter_map(|(id, slot)| Some((self.slot_numbers[id]?, slot))) {
            let home = slot.home_of.map_or(String::new(), |parameter| format!(" home {parameter}"));
            let _ = writeln!(text, "  ${number} = slot size {} align {}{home}", slot.size, slot.alignment);
        }
        let mut block_labels: SecondaryMap<Block, String> = SecondaryMap::new();
        for &(symbol, block) in labels {
            let _ = write!(block_labels[block], " {}", symbol_name(self.module, symbol));
        }
        for (block, data) in blocks.iter().filter(|&(block, _)| self.block_numbers[block].is_some()) {
            let _ = writeln!(text, "{}:{}", self.block(block), block_labels[block]);
            if !self.graph.reaches(block) {
                text += "  unreachable\n";
                continue;
            }
            for &value in &data.instructions {
                let _ = writeln!(text, "  {}", self.instruction(value));
            }
            let _ = writeln!(text, "  {}", self.terminator(&data.terminator));
        }
        text + "}"
    }

    pub fn block(&self, block: Block) -> String {
        self.block_numbers[block].map_or_else(|| format!("lost{}", block.index()), |number| format!("b{number}"))
    }

    /// A floating operand states its type, unless that is the one `expected` or an address's own.
    fn operand(&self, value: Value, expected: Option<Type>) -> String {
        let Instruction { operation, result, .. } = &self.function.values[value];
        let (text, implied) = match (operation, self.value_numbers[value]) {
            (&Operation::Constant(bits), _) => (constant(bits, *result), expected),
            (Operation::Undefined, _) => ("undefined".into(), expected),
            (&Operation::Symbol(id), _) => {
                let symbol = self.module.and_then(|module| module.symbols.get(id));
                (
                    symbol_name(self.module, id),
                    symbol.map(|symbol| self.layout.address_type(symbol.is_code)).or(expected),
                )
            }
            (&Operation::Slot(slot), _) => return format!("${}", self.slot_numbers[slot].unwrap_or(slot.index())),
            (Operation::Parameter(index), _) => return format!("%{index}"),
            (_, Some(number)) => return format!("%{number}"),
            (_, None) => return format!("%lost{}", value.index()),
        };
        if implied == Some(*result) { text } else { format!("{result} {text}") }
    }

    pub fn instruction(&self, value: Value) -> String {
        let Instruction { operation, operands, result, .. } = &self.function.values[value];
        let compared = operands.first().filter(|_| operation.compares());
        let subject = compared.map_or(*result, |&first| self.function.type_of(first));
        let operand = |index: usize| match operands.get(index) {
            Some(&operand) => self.operand(operand, operation.operand_type(index, subject, self.layout)),
            None => "?".into(),
        };
        let plain = || flag(!operands.is_empty(), &list((0..operands.len()).map(operand)));
        let rest = match operation {
            Operation::Phi(blocks) => {
                let live = blocks.iter().enumerate().filter(|&(_, &from)| self.graph.reaches(from));
                format!(" {}", list(live.map(|(index, &from)| format!("{}: {}", self.block(from), operand(index)))))
            }
            _ if let Some(access) = operation.access() => {
                let space = flag(access.space != Space::default(), &format!("space {}", access.space.0));
                format!("{} align {}{space}{}", plain(), access.alignment, flag(access.volatile, "volatile"))
            }
            Operation::Call(call) => {
                format!(
                    " {}{}{}",
                    operand(0),
                    signature(&call.signature, |index| operand(index + 1)),
                    flag(call.tail, "tail")
                )
            }
            Operation::Assembly(assembly) => Self::assembly(assembly, operand),
            Operation::Result(index) => format!("{} index {index}", plain()),
            Operation::Allocate(alignment) => format!("{} align {alignment}", plain()),
            Operation::ReadRegister(name) | Operation::WriteRegister(name) => {
                format!(" {}{}", quoted(name.as_str()), plain())
            }
            Operation::VariadicArgument(parameter) => format!(" {parameter}{}", plain()),
            _ => plain(),
        };
        let name = self.value_numbers[value].map_or(String::new(), |number| format!("%{number} = "));
        let shows_type = operation.compares() || operation.result_type(self.layout).is_none();
        format!("{name}{}{}{rest}", operation.name(), flag(shows_type, &subject.to_string()))
    }

    fn assembly(assembly: &Assembly, operand: impl Fn(usize) -> String) -> String {
        let template = assembly.template.iter().map(|piece| match piece {
            TemplatePiece::Text(text) => quoted(text),
            TemplatePiece::Operand { index, modifier: None } => index.to_string(),
            TemplatePiece::Operand { index, modifier: Some(letter) } => {
                format!("{index} {}", quoted(letter.to_string()))
            }
            TemplatePiece::Unique => "unique".into(),
        });
        let inputs = assembly.inputs.iter().enumerate().map(|(index, constraint)| {
            let constraint = match constraint {
                Constraint::Register => "register".into(),
                Constraint::Named(name) => quoted(name),
                Constraint::Tied(output) => format!("tied {output}"),
                Constraint::Immediate => "immediate".into(),
                Constraint::Either => "either".into(),
                Constraint::Memory => "memory".into(),
            };
            format!("{constraint} {}", operand(index))
        });
        let outputs = assembly.outputs.iter().map(|output| {
            let register = output.register.as_ref().map_or(String::new(), |name| format!(" {}", quoted(name)));
            format!("{}{register}{}", output.value, flag(output.early, "early"))
        });
        let mut text = format!(" [{}] ({})", list(template), list(inputs));
        text += &flag(!assembly.outputs.is_empty(), &format!("-> {}", list(outputs)));
        text +=
            &flag(!assembly.clobbers.is_empty(), &format!("clobbers [{}]", list(assembly.clobbers.iter().map(quoted))));
        text + &flag(assembly.clobbers_memory, "memory") + &flag(assembly.volatile, "volatile")
    }

    pub fn terminator(&self, terminator: &Terminator) -> String {
        let blocks = |targets: &[Block]| list(targets.iter().map(|&target| self.block(target)));
        match terminator {
            Terminator::Jump(target) => format!("jump {}", self.block(*target)),
            &Terminator::Branch { condition, then, otherwise, likelihood } => {
                let condition = self.operand(condition, Some(Type::BOOL));
                format!("branch {condition}, {}{}", blocks(&[then, otherwise]), word_for(&LIKELIHOODS, likelihood))
            }
            Terminator::Switch { value, cases, otherwise } => {
                let tested = self.function.type_of(*value);
                let cases =
                    cases.iter().map(|&(case, target)| format!("{}: {}", constant(case, tested), self.block(target)));
                format!(
                    "switch {tested} {}, {} [{}]",
                    self.operand(*value, Some(tested)),
                    self.block(*otherwise),
                    list(cases)
                )
            }
            Terminator::Table { index, targets } => {
                format!("table {} [{}]", self.operand(*index, Some(self.layout.pointer_type())), blocks(targets))
            }
            Terminator::Indirect { address, targets } => {
                format!(
                    "indirect {} [{}]",
                    self.operand(*address, Some(self.layout.code_pointer_type())),
                    blocks(targets)
                )
            }
            Terminator::Return(values) => {
                let expected = |index: usize| self.function.signature.results.get(index).map(|&(result, _)| result);
                let operands = values.iter().enumerate().map(|(index, &value)| self.operand(value, expected(index)));
                format!("return{}", flag(!values.is_empty(), &list(operands)))
            }
            Terminator::Unreachable => "unreachable".into(),
        }
    }
}
