//! Parses a function's body. A first pass makes its blocks and named values, so that a phi can
//! use what is defined further down.

use isacc_source::Span;
use rustc_hash::FxHashMap;

use super::LIKELIHOODS;
use super::names::Scope;
use super::reader::{Reader, Result, Word};
use crate::*;

/// An operand as written, before the operation has said which type it expects.
type Written<'a> = (Option<Type>, Word<'a>);

fn written<'a>(reader: &mut Reader<'a>) -> Result<Written<'a>> {
    Ok((reader.optional_type(), reader.next()))
}

fn operand_list<'a>(reader: &mut Reader<'a>) -> Result<Vec<Written<'a>>> {
    if reader.at_line_end() { Ok(Vec::new()) } else { reader.series(written) }
}

pub(super) fn parse_body<'a>(
    reader: &mut Reader<'a>,
    scope: &Scope,
    function: Function,
    parameters: &[Word<'a>],
) -> Result<Function> {
    let mut body = Body { scope, function, values: FxHashMap::default(), blocks: FxHashMap::default() };
    for (index, &name) in parameters.iter().enumerate() {
        let passed = body.function.signature.parameters[index].operand_type(&scope.module.layout);
        let value = body.function.floating(Operation::Parameter(index as u32), passed);
        body.name_value(name, value)?;
    }
    reader.expect("{")?;
    reader.end_line()?;
    while reader.peek.text.starts_with('$') {
        body.slot(reader)?;
    }
    body.declare_all(*reader)?;
    while !reader.accept("}") {
        body.block(reader)?;
    }
    Ok(body.function)
}

struct Body<'a, 'scope> {
    scope: &'scope Scope,
    function: Function,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
}

impl<'a> Body<'a, '_> {
    fn name_value(&mut self, name: Word<'a>, value: Value) -> Result<()> {
        match self.values.insert(name.text, value) {
            _ if !name.text.starts_with(['%', '$']) => Err(name.expected("a name, such as `%0`")),
            Some(_) => Err(name.error(format!("`{}` is defined twice", name.text))),
            None => Ok(()),
        }
    }

    fn slot(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        let name = reader.next();
        reader.expect("=")?;
        reader.expect("slot")?;
        let (size, alignment) = reader.size_and_alignment()?;
        let slot = self.function.slots.push(Slot { size, alignment, home_of: reader.labelled("home")? });
        let address = self.function.floating(Operation::Slot(slot), self.scope.module.layout.pointer_type());
        self.name_value(name, address)?;
        reader.end_line()
    }

    fn declare_all(&mut self, mut reader: Reader<'a>) -> Result<()> {
        while !matches!(reader.peek.text, "}" | "") {
            let first = reader.next();
            if reader.accept(":") {
                let block = if self.blocks.is_empty() { Function::ENTRY } else { self.function.add_block() };
                if self.blocks.insert(first.text, block).is_some() {
                    return Err(first.error(format!("block `{}` is defined twice", first.text)));
                }
            } else if reader.accept("=") {
                let placeholder = self.function.create(Operation::StackPointer, &[], Type::Void, first.span);
                self.name_value(first, placeholder)?;
            }
            while !reader.at_line_end() {
                reader.next();
            }
            reader.skip_blank_lines();
        }
        Ok(())
    }

    fn block_name(&self, reader: &mut Reader) -> Result<Block> {
        let word = reader.next();
        self.blocks.get(word.text).copied().ok_or_else(|| word.expected("the name of a block"))
    }

    fn value(&mut self, (stated, word): Written, expected: Option<Type>) -> Result<Value> {
        if word.text.starts_with(['%', '$']) {
            return self
                .values
                .get(word.text)
                .copied()
                .ok_or_else(|| word.error(format!("`{}` is not defined", word.text)));
        }
        if word.text.starts_with('@') {
            let (id, module) = (self.scope.symbol(word)?, &self.scope.module);
            let address = stated.unwrap_or(module.layout.address_type(module.symbols[id].is_code));
            return Ok(self.function.floating(Operation::Symbol(id), address));
        }
        let value = stated.or(expected).ok_or_else(|| word.expected("a value, or a type and a constant"))?;
        Ok(match word.text {
            "undefined" => self.function.floating(Operation::Undefined, value),
            _ => self.function.constant(value, word.constant(value)?),
        })
    }

    fn block(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        let block = self.block_name(reader)?;
        reader.expect(":")?;
        while !reader.at_line_end() {
            self.function.labels.push((self.scope.symbol(reader.next())?, block));
        }
        loop {
            reader.end_line()?;
            let first = reader.next();
            if let Some(terminator) = self.terminator(first.text, reader)? {
                self.function.blocks[block].terminator = terminator;
                self.function.blocks[block].span = first.span;
                return reader.end_line();
            }
            let named = self.values.get(first.text).copied().filter(|_| reader.accept("="));
            let word = if named.is_some() { reader.next() } else { first };
            let instruction = self.instruction(word, reader, first.span.to(word.span))?;
            let value = named.unwrap_or_else(|| self.function.values.push(instruction.clone()));
            self.function.values[value] = instruction;
            self.function.blocks[block].instructions.push(value);
        }
    }

    fn instruction(&mut self, word: Word, reader: &mut Reader<'a>, span: Span) -> Result<Instruction> {
        let layout = &self.scope.module.layout;
        let (operation, stated, written) = self.operation(word, reader)?;
        let subject = stated.unwrap_or(Type::Void);
        let operands = written.into_iter().enumerate();
        let operands =
            operands.map(|(index, operand)| self.value(operand, operation.operand_type(index, subject, layout)));
        let operands = operands.collect::<Result<_>>()?;
        Ok(Instruction { result: operation.result_type(layout).unwrap_or(subject), operation, operands, span })
    }

    /// An operation, the type written after its word, and its operands.
    fn operation(&self, word: Word, reader: &mut Reader<'a>) -> Result<(Operation, Option<Type>, Vec<Written<'a>>)> {
        let simple = Operation::named(word.text);
        let states_type = match &simple {
            Some(operation) => operation.compares() || operation.result_type(&self.scope.module.layout).is_none(),
            None => matches!(word.text, "phi" | "load" | "result" | "read_register"),
        };
        let stated = states_type.then(|| reader.value_type()).transpose()?;
        let (operation, operands) = match word.text {
            "phi" => {
                let entry =
                    |reader: &mut Reader<'a>| Ok((self.block_name(reader)?, reader.expect(":").and(written(reader))?));
                let (blocks, operands) = reader.series(entry)?.into_iter().unzip();
                (Operation::Phi(blocks), operands)
            }
            "call" => {
                let callee = written(reader)?;
                let (signature, arguments) = reader.signature(written)?;
                let call = Call { signature, tail: reader.accept("tail") };
                (Operation::Call(Box::new(call)), [vec![callee], arguments].concat())
            }
            "assembly" => assembly(reader)?,
            "read_register" => (Operation::ReadRegister(Box::new(reader.string()?)), Vec::new()),
            "write_register" => (Operation::WriteRegister(Box::new(reader.string()?)), operand_list(reader)?),
            "va_arg" => (Operation::VariadicArgument(Box::new(reader.parameter()?)), operand_list(reader)?),
            _ => {
                let operands = operand_list(reader)?;
                let operation = match word.text {
                    "load" => Operation::Load(access(reader)?),
                    "store" => Operation::Store(access(reader)?),
                    "copy" => Operation::Copy(access(reader)?),
                    "fill" => Operation::Fill(access(reader)?),
                    "result" => Operation::Result(reader.labelled("index")?.unwrap_or(0)),
                    "allocate" => Operation::Allocate(reader.labelled("align")?.unwrap_or(1)),
                    _ => simple.ok_or_else(|| word.expected("an instruction or a terminator"))?,
                };
                (operation, operands)
            }
        };
        Ok((operation, stated, operands))
    }

    fn terminator(&mut self, word: &str, reader: &mut Reader<'a>) -> Result<Option<Terminator>> {
        let layout = &self.scope.module.layout;
        let after_comma = |body: &Self, reader: &mut Reader| reader.expect(",").and_then(|()| body.block_name(reader));
        Ok(Some(match word {
            "jump" => Terminator::Jump(self.block_name(reader)?),
            "branch" => Terminator::Branch {
                condition: self.value(written(reader)?, Some(Type::BOOL))?,
                then: after_comma(self, reader)?,
                otherwise: after_comma(self, reader)?,
                likelihood: reader.choice(&LIKELIHOODS).unwrap_or_default(),
            },
            "switch" => {
                let tested = reader.value_type()?;
                Terminator::Switch {
                    value: self.value(written(reader)?, Some(tested))?,
                    otherwise: after_comma(self, reader)?,
                    cases: reader.list(["[", "]"], |reader| {
                        Ok((reader.next().constant(tested)?, reader.expect(":").and(self.block_name(reader))?))
                    })?,
                }
            }
            "table" => Terminator::Table {
                index: self.value(written(reader)?, Some(layout.pointer_type()))?,
                targets: reader.list(["[", "]"], |reader| self.block_name(reader))?,
            },
            "indirect" => Terminator::Indirect {
                address: self.value(written(reader)?, Some(layout.code_pointer_type()))?,
                targets: reader.list(["[", "]"], |reader| self.block_name(reader))?,
            },
            "return" => {
                let mut results = self.function.signature.results.clone().into_iter().map(|(result, _)| result);
                let values = operand_list(reader)?.into_iter().map(|operand| self.value(operand, results.next()));
                Terminator::Return(values.collect::<Result<_>>()?)
            }
            "unreachable" => Terminator::Unreachable,
            _ => return Ok(None),
        }))
    }
}

fn access(reader: &mut Reader) -> Result<Access> {
    Ok(Access {
        alignment: reader.labelled("align")?.unwrap_or(1),
        space: Space(reader.labelled("space")?.unwrap_or(0)),
        volatile: reader.accept("volatile"),
    })
}

fn optional_string(reader: &mut Reader) -> Result<Option<String>> {
    reader.at_string().then(|| reader.string()).transpose()
}

fn assembly<'a>(reader: &mut Reader<'a>) -> Result<(Operation, Vec<Written<'a>>)> {
    let template = reader.list(["[", "]"], template_piece)?;
    let inputs = reader.list(["(", ")"], |reader| Ok((constraint(reader)?, written(reader)?)))?;
    let (inputs, operands) = inputs.into_iter().unzip();
    let output = |reader: &mut Reader| {
        Ok(AssemblyOutput {
            value: reader.value_type()?,
            register: optional_string(reader)?,
            early: reader.accept("early"),
        })
    };
    let assembly = Assembly {
        template,
        inputs,
        outputs: if reader.accept("->") { reader.series(output)? } else { Vec::new() },
        clobbers: if reader.accept("clobbers") { reader.list(["[", "]"], Reader::string)? } else { Vec::new() },
        clobbers_memory: reader.accept("memory"),
        volatile: reader.accept("volatile"),
    };
    Ok((Operation::Assembly(Box::new(assembly)), operands))
}

fn template_piece(reader: &mut Reader) -> Result<TemplatePiece> {
    Ok(match optional_string(reader)? {
        Some(text) => TemplatePiece::Text(text),
        None if reader.accept("unique") => TemplatePiece::Unique,
        None => TemplatePiece::Operand {
            index: reader.number()?,
            modifier: optional_string(reader)?.and_then(|letter| letter.chars().next()),
        },
    })
}

fn constraint(reader: &mut Reader) -> Result<Constraint> {
    if let Some(name) = optional_string(reader)? {
        return Ok(Constraint::Named(name));
    }
    let word = reader.next();
    Ok(match word.text {
        "register" => Constraint::Register,
        "tied" => Constraint::Tied(reader.number()?),
        "immediate" => Constraint::Immediate,
        "either" => Constraint::Either,
        "memory" => Constraint::Memory,
        _ => return Err(word.expected("a constraint")),
    })
}
