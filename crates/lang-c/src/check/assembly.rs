//! `asm` statements: GCC's constraints and templates, put into the form that the IR has.
//!
//! The IR counts a memory output as an input that is an address, and `+r` as an output with a
//! tied input, so operands are numbered anew.

use isacc_ir::{self as ir, AssemblyOutput, Constraint, TemplatePiece};
use isacc_preprocess::Name;
use isacc_source::Span;

use super::{Checked, Checker};
use crate::tree::{Assembly, AssemblyInput, Expression, Flag, Form, Statement};

pub struct AssemblyOperand {
    pub name: Option<Name>,
    pub constraint: String,
    pub expression: Expression,
    pub span: Span,
}

/// An `asm` statement as it was written.
#[derive(Default)]
pub struct AssemblyText {
    pub template: String,
    /// Has a colon, so that `%` is special in the template.
    pub is_extended: bool,
    pub volatile: bool,
    pub outputs: Vec<AssemblyOperand>,
    pub inputs: Vec<AssemblyOperand>,
    pub clobbers: Vec<String>,
    pub span: Span,
}

/// Where an operand went.
#[derive(Clone, Copy)]
enum Position {
    Output(usize),
    Input(usize),
}

impl Assembly {
    fn add_input(&mut self, constraint: Constraint, input: AssemblyInput) -> Position {
        self.operation.clobbers_memory |= constraint == Constraint::Memory;
        self.operation.inputs.push(constraint);
        self.inputs.push(input);
        Position::Input(self.inputs.len() - 1)
    }
}

impl AssemblyText {
    /// The number of the operand that `text` starts with, by number or as `[name]`, and the rest.
    fn reference<'t>(&self, text: &'t str, checker: &Checker) -> Option<(usize, &'t str)> {
        if let Some((name, rest)) = text.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
            let is_named = |operand: &AssemblyOperand| operand.name.is_some_and(|known| checker.text(known) == name);
            return Some((self.outputs.iter().chain(&self.inputs).position(is_named)?, rest));
        }
        let (digits, rest) = text.split_at(text.find(|next: char| !next.is_ascii_digit()).unwrap_or(text.len()));
        Some((digits.parse().ok()?, rest))
    }
}

impl Checker<'_> {
    pub fn assembly(&mut self, text: &AssemblyText) -> Checked<Statement> {
        let names = text.clobbers.iter().map(|name| name.trim_start_matches('%'));
        let operation = ir::Assembly {
            template: vec![TemplatePiece::Text(text.template.clone())],
            outputs: Vec::new(),
            inputs: Vec::new(),
            clobbers: names.clone().filter(|name| !matches!(*name, "memory" | "cc")).map(String::from).collect(),
            clobbers_memory: names.clone().any(|name| name == "memory")
                || (text.outputs.is_empty() && text.inputs.is_empty()),
            volatile: text.volatile || text.outputs.is_empty(),
        };
        let mut assembly = Assembly { operation, outputs: Vec::new(), inputs: Vec::new(), span: text.span };
        let mut positions = Vec::new();
        for operand in &text.outputs {
            positions.push(self.assembly_output(operand, &mut assembly)?);
        }
        for operand in &text.inputs {
            let tie = text.reference(&operand.constraint, self).map(|(number, _)| positions.get(number).copied());
            positions.push(match tie {
                Some(Some(Position::Output(output))) => {
                    let value = self.register_operand(operand)?;
                    let of = self.type_of(assembly.outputs[output]);
                    let value = self.cast(value, of, operand.span)?;
                    assembly.add_input(Constraint::Tied(output), AssemblyInput::Value(value))
                }
                Some(_) => return self.fail(operand.span, "this constraint must refer to an output in a register"),
                None => self.assembly_input(operand, &mut assembly)?,
            });
        }
        if text.is_extended {
            assembly.operation.template = self.template(text, &positions, assembly.outputs.len())?;
        }
        Ok(Statement::Assembly(Box::new(assembly)))
    }

    /// The best of the alternatives that a constraint allows.
    fn constraint(&mut self, operand: &AssemblyOperand) -> Checked<Constraint> {
        let letters = operand.constraint.trim_start_matches(['=', '+', '&', '%']);
        let allows = |set: &str| letters.contains(|letter| set.contains(letter));
        let variable = match self.tree[operand.expression].form {
            Form::Entity(entity) => {
                Some(self.tree[entity].attributes).filter(|attributes| attributes.has(Flag::Register))
            }
            _ => None,
        };
        if let Some(name) = letters.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')) {
            return Ok(Constraint::Named(name.into()));
        }
        let fits_register =
            allows("rgXfp") && (self.types.record(self.type_of(operand.expression)).is_none() || !allows("mgX"));
        Ok(match variable.and_then(|attributes| attributes.assembly_name) {
            Some(name) if fits_register => Constraint::Named(self.text(name).trim_start_matches('%').into()),
            // A letter for a range of constants may always be met by the register beside it.
            _ if fits_register && allows("insgX") => Constraint::Either,
            _ if fits_register => Constraint::Register,
            _ if allows("insIJKLMNOP") && (!allows("m") || self.tree.as_constant(operand.expression).is_some()) => {
                Constraint::Immediate
            }
            _ if allows("moVgXQA") => Constraint::Memory,
            _ => {
                let message =
                    format!("the constraint `{letters}` is not supported; use `r`, `i`, `m` or a `register` variable");
                return self.fail(operand.span, message);
            }
        })
    }

    fn register_operand(&mut self, operand: &AssemblyOperand) -> Checked<Expression> {
        let value = self.value(operand.expression)?;
        if self.types.is_scalar(self.type_of(value)) {
            Ok(value)
        } else {
            self.wrong_type(value, "a register holds a number or a pointer")
        }
    }

    fn assembly_output(&mut self, operand: &AssemblyOperand, assembly: &mut Assembly) -> Checked<Position> {
        if !operand.constraint.contains(['=', '+']) {
            return self.fail(operand.span, "the constraint of an output must start with `=` or `+`");
        }
        let register = match self.constraint(operand)? {
            Constraint::Memory => return self.assembly_input(operand, assembly),
            Constraint::Immediate => return self.fail(operand.span, "an output cannot be a constant"),
            Constraint::Named(name) => Some(name),
            _ => None,
        };
        let index = assembly.outputs.len();
        if operand.constraint.contains('+') {
            self.note_read(operand.expression);
            assembly.add_input(Constraint::Tied(index), AssemblyInput::Output(index));
        }
        let of = self.modifiable(operand.expression)?;
        if !self.types.is_scalar(of) {
            return self.wrong_type(operand.expression, "a register holds a number or a pointer");
        }
        assembly.operation.outputs.push(AssemblyOutput {
            value: self.types.lowered(of),
            register,
            early: operand.constraint.contains('&'),
        });
        assembly.outputs.push(operand.expression);
        Ok(Position::Output(index))
    }

    fn assembly_input(&mut self, operand: &AssemblyOperand, assembly: &mut Assembly) -> Checked<Position> {
        let constraint = self.constraint(operand)?;
        let value = match constraint {
            Constraint::Memory => self.address(operand.expression, operand.span)?,
            _ => self.register_operand(operand)?,
        };
        Ok(assembly.add_input(constraint, AssemblyInput::Value(value)))
    }

    fn template(&mut self, text: &AssemblyText, positions: &[Position], outputs: usize) -> Checked<Vec<TemplatePiece>> {
        let (mut pieces, mut plain, mut rest) = (Vec::new(), String::new(), text.template.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            plain += before;
            let modifier = after.chars().next().filter(char::is_ascii_alphabetic);
            let reference = text.reference(&after[usize::from(modifier.is_some())..], self);
            let piece;
            (piece, rest) = match (
                after.chars().next(),
                reference.and_then(|(number, rest)| Some((*positions.get(number)?, rest))),
            ) {
                (Some(escaped @ ('%' | '{' | '|' | '}')), _) => {
                    plain.push(escaped);
                    rest = &after[1..];
                    continue;
                }
                (Some('='), _) => (TemplatePiece::Unique, &after[1..]),
                (_, Some((Position::Output(index), rest))) => (TemplatePiece::Operand { index, modifier }, rest),
                (_, Some((Position::Input(index), rest))) => {
                    (TemplatePiece::Operand { index: outputs + index, modifier }, rest)
                }
                _ => {
                    return self
                        .fail(text.span, "a `%` in this template names no operand; write `%%` for the sign itself");
                }
            };
            pieces.extend([TemplatePiece::Text(std::mem::take(&mut plain)), piece]);
        }
        pieces.push(TemplatePiece::Text(plain + rest));
        pieces.retain(|piece| *piece != TemplatePiece::Text(String::new()));
        Ok(pieces)
    }
}
