//! From allocated machine code to the assembler's items.

mod inline;
mod layout;
mod peephole;
mod pool;
mod relax;

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use isacc_asm::{Argument, Item, Name, Reference};
use isacc_cpu::{Arithmetic, Formula, OperandKind};
use isacc_ir::Block;
use isacc_source::{Diagnostic, Span};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub use peephole::Facts;
pub use relax::{Failure, stub_name};

use crate::machine::{BlockData, Function, Instruction, Kind, Value, labelled};
use crate::operator::Operator;
use crate::pattern::{Goal, Pattern, PatternId, Slice, Source, Step};
use crate::plan::Planner;
use crate::registers::{Physical, RegisterSet};
use crate::snippet::{Snippets, Task};
use crate::subject::Subject;
use relax::Site;

type Chosen = SmallVec<[Physical; 4]>;

enum Line {
    Label(Name),
    /// `step` has its registers filled in. `is_fixed` says that it must stay, whatever it does.
    Step {
        step: Step,
        arguments: SmallVec<[Argument; 3]>,
        is_fixed: bool,
        span: Span,
    },
    Text(String, Span),
    /// A word of a literal pool.
    Word(Argument),
    /// A jump whose form is not settled yet.
    Site(Site),
    /// Control may leave here with these registers live, and come back with `clobbers` changed.
    Passage {
        live: RegisterSet,
        clobbers: bool,
    },
}

pub struct Emitted {
    pub code: Vec<Item>,
    /// Each jump table's name and entries.
    pub tables: Vec<(Name, Vec<Name>)>,
    /// The registers for which it jumps to a shared stub.
    pub stubs: RegisterSet,
}

pub struct Emitter<'a> {
    snippets: &'a Snippets<'a>,
    planner: Planner<'a>,
    /// Makes a label of some kind from a number.
    namer: &'a dyn Fn(&str, usize) -> Name,
    /// Registers that hold nothing, for far jumps.
    scratch: &'a [Physical],
    /// The scratch registers are free only between blocks.
    is_scratch_lent: bool,
    lines: Vec<Line>,
    pool: pool::Pool,
    tables: Vec<(Name, Vec<Name>)>,
    stubs: RegisterSet,
    labels: usize,
}

pub fn emit(
    snippets: &Snippets,
    facts: &Facts,
    subject: Subject,
    mut function: Function,
    available: RegisterSet,
    scratch: &[Physical],
    is_scratch_lent: bool,
) -> Result<Emitted, Failure> {
    let namer = |kind: &str, number| subject.label(kind, number);
    let mut emitter = Emitter { is_scratch_lent, ..Emitter::new(snippets, &namer, scratch) };
    // Merging the endings of blocks would put jumps where a lent register is in use.
    let order =
        layout::arrange(&mut function, if is_scratch_lent { Goal::Speed } else { emitter.planner.goal() }, available);
    emitter.lines.reserve(order.iter().map(|&block| function.blocks[block].instructions.len() * 5 / 4 + 2).sum());
    let live_in = function.live_in();
    let mut named: SecondaryMap<Block, Vec<Name>> = SecondaryMap::new();
    let placed: FxHashSet<Block> = order.iter().copied().collect();
    for (name, block) in &function.labels {
        named[if placed.contains(block) { *block } else { Function::ENTRY }].push(name.clone());
    }
    for (position, &block) in order.iter().enumerate() {
        emitter
            .lines
            .extend(std::mem::take(&mut named[block]).into_iter().chain([emitter.block_label(block)]).map(Line::Label));
        let data = &function.blocks[block];
        let live_out = data.successors.iter().fold(RegisterSet::EMPTY, |all, &next| all | live_in[next]);
        let mut live_after = data
            .instructions
            .iter()
            .rev()
            .scan(live_out, |live, instruction| Some(std::mem::replace(live, instruction.live_before(*live))))
            .collect_vec();
        for instruction in &data.instructions {
            emitter.offer_pool(true);
            emitter.instruction(instruction, live_after.pop().unwrap_or_default())?;
        }
        let next = order.get(position + 1).copied();
        emitter.ending(data, next, live_out);
        if next.is_some_and(|next| !data.successors.contains(&next)) {
            emitter.offer_pool(false);
        }
    }
    emitter.relax()?;
    emitter.drop_unused_labels();
    peephole::tidy(emitter.planner.target, facts, &mut emitter.lines, scratch);
    Ok(emitter.finish())
}

/// The code of a stub: a jump to the address in a register.
pub fn stub(snippets: &Snippets, register: Physical) -> Result<Vec<Item>, Failure> {
    let mut emitter = Emitter::new(snippets, &|_, _| "".into(), &[]);
    emitter.lines.push(Line::Label(stub_name(register)));
    emitter.snippet(Task::Jump(register), RegisterSet::EMPTY, Span::NONE)?;
    Ok(emitter.finish().code)
}

impl<'a> Emitter<'a> {
    fn new(snippets: &'a Snippets<'a>, namer: &'a dyn Fn(&str, usize) -> Name, scratch: &'a [Physical]) -> Emitter<'a> {
        let (planner, stubs) = (snippets.planner(), RegisterSet::EMPTY);
        Emitter {
            snippets,
            planner,
            namer,
            scratch,
            is_scratch_lent: false,
            lines: Vec::new(),
            pool: pool::Pool::default(),
            tables: Vec::new(),
            stubs,
            labels: 0,
        }
    }

    fn block_label(&self, block: Block) -> Name {
        (self.namer)("", block.index())
    }

    fn fresh_label(&mut self, kind: &str) -> Name {
        self.labels += 1;
        (self.namer)(kind, self.labels)
    }

    fn instruction(&mut self, instruction: &Instruction, live_after: RegisterSet) -> Result<(), Diagnostic> {
        let (registers, span) = (chosen(instruction), instruction.span);
        let passage = Line::Passage { live: instruction.live_before(live_after), clobbers: true };
        match &instruction.kind {
            Kind::Copy => return self.copy(registers[0], registers[1], span),
            Kind::Pattern(id) | Kind::Indirect(id, _) => {
                let values = self.arguments(&instruction.values);
                self.pattern(*id, &registers, &values, span);
                let pattern = self.planner.pattern(*id);
                if pattern.target.is_none() && pattern.tree.operator() != Some(Operator::Return) {
                    return Ok(());
                }
            }
            Kind::Thunk { call, jump } => self.thunk(*call, *jump, &registers, span),
            Kind::Listed(step) => {
                let number = |source: &Source| {
                    if let Source::Number(list) = *source { Some(Argument::Number(list as i64)) } else { None }
                };
                let arguments = step.sources.iter().filter_map(number).collect();
                self.lines.push(Line::Step { step: (**step).clone(), arguments, is_fixed: true, span });
            }
            Kind::Label(name) => self.lines.push(Line::Label(name.clone())),
            Kind::Assembly(assembly) => {
                let unique = self.fresh_label("");
                self.lines.push(Line::Text(inline::text(self.planner, assembly, &registers, &unique, span)?, span));
            }
            Kind::Stop => {}
            _ => return Ok(()),
        }
        self.lines.push(passage);
        Ok(())
    }

    /// The jumps that end a block, given the one that comes next.
    fn ending(&mut self, block: &BlockData, next: Option<Block>, live: RegisterSet) {
        let Some(last) = block.instructions.last() else { return };
        let onward = match &last.kind {
            Kind::Jump => block.successors[0],
            Kind::Branch(id) => {
                let (then, otherwise) = (block.successors[0], block.successors[1]);
                let values = self.arguments(&last.values);
                let site = Site::branch(self.planner, *id, chosen(last), values, last.span);
                let prefers_inverse = Some(then) == next || Some(otherwise) != next && block.taken < 0.5;
                let (site, to, onward) = if prefers_inverse && site.has_inverse() {
                    (site.inverted(), otherwise, then)
                } else {
                    (site, then, otherwise)
                };
                self.lines.extend([Line::Site(site.to(self.block_label(to))), Line::Passage { live, clobbers: false }]);
                onward
            }
            Kind::Indirect(_, Some(table)) => {
                return self
                    .tables
                    .push((table.clone(), block.successors.iter().map(|&to| self.block_label(to)).collect()));
            }
            _ => return,
        };
        if Some(onward) != next {
            self.lines.push(Line::Site(Site::jump(self.planner, last.span).to(self.block_label(onward))));
        }
        self.lines.push(Line::Passage { live, clobbers: false });
    }

    fn copy(&mut self, to: Physical, from: Physical, span: Span) -> Result<(), Diagnostic> {
        let fits = |copy: &Pattern| copy.operands[0].allowed.contains(from) && copy.operands[1].allowed.contains(to);
        let Some((id, _)) = self.planner.copies().find(|(_, copy)| fits(copy)) else {
            let target = self.planner.target;
            let [to, from] = [to, from].map(|register| target.name_of(register));
            return Err(Diagnostic::error(
                span,
                format!("`{}` has no way to copy `{from}` to `{to}`", target.cpu.name),
            ));
        };
        self.pattern(id, &[from, to], &[], span);
        Ok(())
    }

    /// The jump stands just before the call, where even the shortest call reaches it.
    fn thunk(&mut self, call: PatternId, jump: PatternId, registers: &[Physical], span: Span) {
        let (name, past) = (self.fresh_label("thunk"), self.fresh_label("past"));
        let [before, after] =
            [0; 2].map(|_| Line::Passage { live: self.planner.target.registers.allocatable, clobbers: true });
        self.lines.extend([
            Line::Site(Site::jump(self.planner, span).within_block().to(past.clone())),
            before,
            Line::Label(name.clone()),
        ]);
        self.pattern(jump, registers, &[], span);
        self.lines.extend([after, Line::Label(past)]);
        let formula =
            self.planner.pattern(call).direct_target().and_then(|target| target.arguments(&Formula::VARIABLE).next());
        self.pattern(call, &[], &[labelled(name, formula.map(Arc::new))], span);
    }

    fn arguments(&mut self, values: &[Value]) -> SmallVec<[Argument; 2]> {
        let argument = |value: &Value| match value {
            Value::Direct(argument) => argument.clone(),
            Value::Pooled(contents, formula) => labelled(self.pooled(contents), Some(formula.clone())),
        };
        values.iter().map(argument).collect()
    }

    fn pattern(&mut self, id: PatternId, registers: &[Physical], values: &[Argument], span: Span) {
        let (pattern, target) = (self.planner.pattern(id), self.planner.target);
        let is_relative = |value: &Argument| matches!(value, Argument::Reference(Reference { formula: Some(formula), .. }) if formula.uses_pc());
        let (mut offset, mut is_fixed) = (0, values.iter().any(is_relative));
        for step in &pattern.steps {
            let filled = |&source: &Source| match source {
                Source::Operand(index) => Source::Fixed(registers[usize::from(index)]),
                Source::AddressOf(index) => target
                    .registers
                    .address(registers[usize::from(index)])
                    .map_or(source, |address| Source::Number(address.into())),
                other => other,
            };
            let step = Step { rule: step.rule.clone(), sources: step.sources.iter().map(filled).collect() };
            let argument = |(source, operand): (&Source, &isacc_cpu::Operand)| match (*source, operand.kind) {
                (Source::Fixed(register), OperandKind::Register(file)) => Argument::Number(
                    target.cpu.files[file].number_of(target.registers.id(register)).map_or(-1, i64::from),
                ),
                (Source::Immediate(index, slice), _) => placed(&values[usize::from(index)], slice, offset),
                (Source::Number(value), _) => Argument::Number(value as i64),
                _ => Argument::Number(-1),
            };
            let arguments = step.sources.iter().zip(step.rule.operands.values()).map(argument).collect();
            offset += target.cpu.length(&step.rule);
            let has_slots = step.rule.delay > 0;
            self.lines.push(Line::Step { step, arguments, is_fixed, span });
            is_fixed |= has_slots;
        }
    }

    fn drop_unused_labels(&mut self) {
        let arguments = self.lines.iter().flat_map(|line| match line {
            Line::Step { arguments, .. } => &arguments[..],
            Line::Word(contents) => std::slice::from_ref(contents),
            _ => &[],
        });
        let arguments = arguments.chain(self.pool.words.iter().map(|entry| &entry.1));
        let referred = arguments.filter_map(|argument| {
            if let Argument::Reference(reference) = argument { Some(&reference.symbol) } else { None }
        });
        let used: FxHashSet<Name> = referred.chain(self.tables.iter().flat_map(|table| &table.1)).cloned().collect();
        let first = (self.namer)("", 0);
        let prefix = first.trim_end_matches('0');
        self.lines
            .retain(|line| !matches!(line, Line::Label(name) if name.starts_with(prefix) && !used.contains(name)));
    }

    fn finish(mut self) -> Emitted {
        let target = self.planner.target;
        let (end, has_pool) = (self.lines.len(), !self.pool.words.is_empty());
        self.place_pool();
        let pool = self.lines.split_off(end);
        let item = |line: Line| match line {
            Line::Label(name) => Some(Item::Label(name)),
            Line::Step { step, arguments, span, .. } => Some(Item::Instruction { rule: step.rule, arguments, span }),
            Line::Text(text, span) => Some(Item::Text { text, span }),
            Line::Word(value) => Some(Item::Value { width: target.cpu.word, value }),
            Line::Site(_) | Line::Passage { .. } => None,
        };
        let mut code = self.lines.into_iter().filter_map(item).collect_vec();
        code.extend(
            (has_pool && target.code_alignment < target.word_alignment()).then(|| Item::Align(target.word_alignment())),
        );
        code.extend(pool.into_iter().filter_map(item));
        Emitted { code, tables: self.tables, stubs: self.stubs }
    }
}

fn chosen(instruction: &Instruction) -> Chosen {
    instruction.operands.iter().filter_map(|operand| operand.register.physical()).collect()
}

/// An immediate for the step that is `offset` into its pattern, where `pc` has moved on.
fn placed(value: &Argument, slice: Option<Slice>, offset: u64) -> Argument {
    match value {
        Argument::Number(number) => Argument::Number(
            slice
                .and_then(|slice| slice.of(Formula::Constant((*number).into())).at(0, 0))
                .map_or(*number, |part| part as i64),
        ),
        Argument::Reference(reference) => {
            let mut formula = reference.formula.clone();
            if slice.is_some() || offset > 0 {
                let whole = formula.as_deref().unwrap_or(&Formula::VARIABLE);
                let whole = whole.rewrite(&mut |part| {
                    (*part == Formula::Pc).then(|| Formula::Pc.with(Arithmetic::Subtract, offset.into()))
                });
                formula = Some(Arc::new(slice.map_or(whole.clone(), |slice| slice.of(whole))));
            }
            Argument::Reference(Reference {
                formula: formula.filter(|formula| **formula != Formula::VARIABLE),
                ..reference.clone()
            })
        }
    }
}
