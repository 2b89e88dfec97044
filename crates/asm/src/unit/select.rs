//! Turns a line into the instructions that it may become.
//!
//! Spellings are tried in the description's order. One that is known to fit ends the search, and
//! one that is known not to is dropped. The rest depend on addresses, and are all kept for layout
//! to choose from. A pseudo-instruction's lines go through the same search.

use cranelift_entity::EntityRef;
use isacc_cpu::{Cpu, Formula, LinePiece, OperandKind, Pseudo, PseudoId, Rule, RuleId, Spelling};
use isacc_source::{Diagnostic, Span};
use smallvec::{SmallVec, smallvec};

use super::Unit;
use crate::model::expression::{Expression, Operand};
use crate::model::fit::{Problem, Verdict};
use crate::model::step::{Candidate, Candidates, Guard, Step};
use crate::model::symbols::Place;
use crate::syntax::expansion::{Expansion, Operands, Written};
use crate::syntax::grammar::Grammar;
use crate::syntax::line::{Line, Reading};
use crate::syntax::matcher::{Furthest, Manner, Matcher, Readings, Seen};
use crate::syntax::mismatch;
use crate::syntax::respelling::original;
use crate::syntax::shapes::{Notes, Outline, ShapeId};

const DEEPEST: u32 = 32;
/// The lines that one statement may expand to, counting those that are tried and dropped.
const MOST_LINES: u32 = 10_000;

enum Refusal {
    Misfit(Problem),
    Mistake(Diagnostic),
    /// This pseudo-instruction came back to itself with the same operands.
    Circle(PseudoId),
}

struct Search<'a, 'b> {
    unit: &'b mut Unit<'a>,
    /// The statement.
    span: Span,
    depth: u32,
    lines: u32,
    /// The pseudo-instructions being expanded, with their operands if these are known. Nothing
    /// would end a recursion on unknown operands, or on the same ones.
    expanding: Vec<(PseudoId, Option<SmallVec<[i128; 4]>>)>,
}

/// A line to be read by one spelling, which has this index among those of its mnemonic.
struct Question<'a> {
    line: Line<'a>,
    lenient: bool,
    spelling: Spelling,
    index: usize,
    shape: Option<(ShapeId, &'a Outline)>,
}

impl Unit<'_> {
    /// What a line may become if it is placed next; at least one thing.
    pub fn select(&mut self, line: Line) -> Result<Candidates, Diagnostic> {
        self.select_outlined(line, self.grammar.shapes.outline(line, &self.symbols).as_ref())
    }

    pub(super) fn select_outlined(
        &mut self,
        mut line: Line,
        outline: Option<&Outline>,
    ) -> Result<Candidates, Diagnostic> {
        let start = line.cursor.start();
        let (span, place) = (line.cursor.at(line.cursor.text.len()).span_from(start), self.here());
        let mut search = Search { unit: self, span, depth: 0, lines: 0, expanding: Vec::new() };
        search.line(line, outline, place).map_err(|refusal| match refusal {
            Refusal::Misfit(problem) => problem.diagnostic(),
            Refusal::Mistake(mistake) => mistake,
            Refusal::Circle(_) => Problem::Condition(span).diagnostic(),
        })
    }

    /// An option or `pc`, in the formula of a pseudo-instruction.
    fn surrounding(&self, part: &Formula) -> Expression {
        match *part {
            Formula::Option(index) => Expression::Number(self.options[index].into()),
            _ => Expression::Here,
        }
    }
}

impl<'a> Search<'a, '_> {
    fn line(&mut self, line: Line, outline: Option<&Outline>, place: Place) -> Result<Candidates, Refusal> {
        if let Some(outcome) = self.attempt(line, outline, place, false, &mut Manner::Quick(Seen::default())) {
            return outcome;
        }
        let mut manner = Manner::Careful(Furthest::default());
        for lenient in [false, true] {
            if let Some(outcome) = self.attempt(line, None, place, lenient, &mut manner) {
                return outcome;
            }
        }
        let Manner::Careful(furthest) = manner else { unreachable!("matching keeps its manner") };
        Err(Refusal::Mistake(mismatch::explain(&mut self.unit.grammar, line, furthest)))
    }

    /// `None` when no spelling matches the text.
    fn attempt(
        &mut self,
        line: Line,
        outline: Option<&Outline>,
        place: Place,
        lenient: bool,
        manner: &mut Manner<'a>,
    ) -> Option<Result<Candidates, Refusal>> {
        let spellings = self.unit.grammar.spellings({ line.cursor }.word());
        let (mut kept, mut refusal, mut found) = (Candidates::new(), None, Readings::new());
        let (mut first_reading, mut tried) = (None, SmallVec::<[_; 2]>::new());
        let shape = outline.map(|outline| (self.unit.grammar.shapes.shape(outline), outline));
        for (index, &spelling) in spellings.iter().enumerate() {
            if shape.is_some_and(|(shape, _)| matches!(self.unit.grammar.shapes.recipes(shape, index), Some([]))) {
                continue;
            }
            self.read(Question { line, lenient, spelling, index, shape }, manner, &mut found);
            for reading in found.drain(..) {
                let expressions = SmallVec::from_slice(&reading.expressions);
                let has_fewer = |first: &SmallVec<[usize; 2]>| {
                    first.len() > expressions.len() && expressions.iter().all(|start| first.contains(start))
                };
                if expressions.is_empty() || first_reading.as_ref().is_some_and(has_fewer) {
                    // What an earlier spelling took for a symbol is a keyword of this one.
                    kept.clear();
                } else if first_reading.as_ref().is_some_and(|first| *first != expressions) {
                    // `load (x)` is not a short form of `load x`, although the second could read its text.
                    continue;
                }
                let (spelling, reading) = original(self.unit.cpu, spelling, reading);
                // Two spellings of one thing may read the same text.
                let meaning = (spelling, SmallVec::<[RuleId; 8]>::from_slice(&reading.choices));
                if tried.contains(&meaning) {
                    continue;
                }
                tried.push(meaning);
                match self.candidates(spelling, reading, place, &mut kept) {
                    Ok(true) => return Some(Ok(kept)),
                    Ok(false) if !kept.is_empty() => first_reading = Some(expressions),
                    Ok(false) => {}
                    // Why the instruction itself did not fit says more than that its stand-in did not either.
                    Err(Refusal::Circle(id)) if refusal.is_some() && !self.is_expanding(id) => {}
                    Err(other) => refusal = Some(other),
                }
            }
        }
        if kept.is_empty() { refusal.map(Err) } else { Some(Ok(kept)) }
    }

    fn read(&mut self, question: Question, manner: &mut Manner<'a>, found: &mut Readings) {
        let Question { line, lenient, spelling, index, shape } = question;
        let Unit { cpu, grammar: Grammar { vocabulary, registers, shapes, .. }, symbols, .. } = &mut *self.unit;
        let (reading, notes) = (Reading::default(), None);
        let mut matcher =
            Matcher { cpu, vocabulary, registers, symbols, line, lenient, manner, found, notes, reading, steps: 0 };
        let Some((shape, outline)) = shape else { return matcher.search(spelling) };
        if let Some(recipes) = shapes.recipes(shape, index) {
            return recipes.iter().for_each(|recipe| _ = matcher.follow(recipe, outline));
        }
        matcher.notes = Some(Notes::new(outline));
        matcher.search(spelling);
        matcher.notes.into_iter().for_each(|notes| shapes.learn(shape, index, line.cursor.text, notes));
    }

    fn is_expanding(&self, pseudo: PseudoId) -> bool {
        self.expanding.iter().any(|(id, _)| *id == pseudo)
    }

    /// Adds what a reading may become, and says whether the last of it is sure to fit.
    fn candidates(
        &mut self,
        spelling: Spelling,
        reading: Reading,
        place: Place,
        kept: &mut Candidates,
    ) -> Result<bool, Refusal> {
        let cpu = self.unit.cpu;
        match spelling {
            Spelling::Instruction(id) => {
                let unprefixed = cpu.flatten_unprefixed(id, &reading.choices);
                let rule = match unprefixed.filter(|rule| names_fit(cpu, rule, &reading.operands)) {
                    Some(rule) => rule,
                    None => self.unit.flat_rule(id, &reading.choices),
                };
                let length = cpu.length(&rule);
                let steps = smallvec![Step { rule, operands: reading.operands }];
                self.keep(Candidate { steps, length, ..Candidate::default() }, place, kept)
            }
            Spelling::Pseudo(id) if self.expanding.contains(&(id, None)) => Ok(false),
            Spelling::Pseudo(id) if self.fails_condition(&cpu.pseudos[id], &reading) => {
                Err(Refusal::Misfit(Problem::Condition(self.span)))
            }
            Spelling::Pseudo(id) => {
                let expansion = (id, reading.operands.iter().map(|operand| operand.value.number()).collect());
                if self.expanding.contains(&expansion) {
                    return Err(Refusal::Circle(id));
                }
                self.expanding.push(expansion);
                self.depth += 1;
                let outcome = self.expand(&cpu.pseudos[id], &reading, place, kept);
                self.depth -= 1;
                self.expanding.pop();
                outcome
            }
        }
    }

    /// A quick test for the usual case, in which the condition needs only numbers.
    fn fails_condition(&self, pseudo: &Pseudo, reading: &Reading) -> bool {
        let leaf = |part: &Formula| match *part {
            Formula::Operand(id) => reading.operands[id.index()].value.number(),
            _ => self.unit.surrounding(part).number(),
        };
        reading.choices.is_empty() && pseudo.condition.as_ref().is_some_and(|test| test.evaluate_by(&leaf) == Some(0))
    }

    fn keep(&self, candidate: Candidate, place: Place, kept: &mut Candidates) -> Result<bool, Refusal> {
        // A pool word takes its room before layout, so it is no fallback for a form that may yet fit.
        if !candidate.literals.is_empty() && !kept.is_empty() {
            return Ok(false);
        }
        let is_sure = match candidate.verdict(self.unit.cpu, &self.unit.scope(place)) {
            Verdict::Misfit(problem) => return Err(Refusal::Misfit(problem)),
            Verdict::Fits => candidate.guards.is_empty(),
            Verdict::Unknown if kept.iter().any(|earlier| earlier.reaches_as_far(&candidate)) => return Ok(false),
            Verdict::Unknown => false,
        };
        kept.push(candidate);
        Ok(is_sure)
    }

    /// When its lines have several candidates, a pseudo-instruction's first takes the first of
    /// each, its second the second of each, and so on.
    fn expand(
        &mut self,
        pseudo: &Pseudo,
        reading: &Reading,
        place: Place,
        kept: &mut Candidates,
    ) -> Result<bool, Refusal> {
        let operands = Operands::new(self.unit.cpu, pseudo, reading);
        let guards = self.guards(pseudo, &operands, place).map_err(Refusal::Misfit)?;
        let mut round = 0;
        loop {
            let mut candidate = Candidate { guards: guards.clone(), ..Candidate::default() };
            let mut is_last = true;
            for pieces in &pseudo.lines {
                let mut choices = self.expand_line(pseudo, pieces, &operands, place, &mut candidate)?;
                is_last &= round + 1 >= choices.len();
                candidate.append(choices.swap_remove(round.min(choices.len() - 1)));
            }
            let is_sure = self.keep(candidate, place, kept)?;
            if is_sure || is_last {
                return Ok(is_sure);
            }
            round += 1;
        }
    }

    /// Judges the demands that can be judged now, and gives the others.
    fn guards(&self, pseudo: &Pseudo, operands: &Operands, place: Place) -> Result<Vec<Guard>, Problem> {
        let constants = pseudo.operands.iter().filter(|(_, operand)| operand.kind == OperandKind::Constant);
        let constants = constants.map(|(id, _)| (operands.value(id).clone(), false));
        let condition = pseudo.condition.iter().map(|formula| {
            let operand = |id| operands.value(id).value.clone();
            let value = Expression::instantiate(formula, &operand, &mut |part, _| self.unit.surrounding(part));
            (Operand { value, span: self.span }, true)
        });
        let mut open = Vec::new();
        for (operand, is_condition) in constants.chain(condition) {
            let guard = Guard { operand, is_condition, offset: 0 };
            if !guard.holds(&self.unit.scope(place))? {
                open.push(guard);
            }
        }
        Ok(open)
    }

    fn expand_line(
        &mut self,
        pseudo: &Pseudo,
        pieces: &[LinePiece],
        operands: &Operands,
        start: Place,
        so_far: &mut Candidate,
    ) -> Result<Candidates, Refusal> {
        let first_line = Expression::Here.plus(-i128::from(so_far.length));
        let mut text = Expansion::new(first_line);
        let mut largest = 0;
        for piece in pieces {
            match piece {
                LinePiece::Text(literal) => text.text += literal,
                LinePiece::Operand(id) => operands.written[id.index()].iter().for_each(|part| text.push(part)),
                LinePiece::Value(formula) => {
                    let operand = |id| operands.value(id).value.clone();
                    let value = Expression::instantiate(formula, &operand, &mut |part, literal| {
                        let Some(value) = literal else { return self.unit.surrounding(part) };
                        let label = self.unit.symbols.unlisted("a literal", true);
                        let value = self.unit.pinned(value, start);
                        so_far.literals.push((label, Operand { value, span: self.span }));
                        Expression::Symbol(label, 0)
                    });
                    largest = largest.max(value.size());
                    text.push(&Written::Value(&Operand { value, span: self.span }));
                }
            }
        }
        self.lines += 1;
        if self.depth > DEEPEST || self.lines > MOST_LINES || largest > 2 * Expression::LARGEST {
            let message = format!("a pseudo-instruction may nest {DEEPEST} deep and expand to {MOST_LINES} lines");
            return Err(Refusal::Mistake(
                Diagnostic::error(self.span, message).note_at(pseudo.span, "this one goes on"),
            ));
        }
        let line = text.line(self.span);
        let outline = self.unit.grammar.shapes.outline(line, &self.unit.symbols);
        self.line(line, outline.as_ref(), start.after(so_far.length)).map_err(|refusal| match refusal {
            Refusal::Mistake(mistake) if self.depth == 1 => {
                Refusal::Mistake(mistake.note_at(pseudo.span, "in the expansion of this pseudo-instruction"))
            }
            other => other,
        })
    }
}

fn names_fit(cpu: &Cpu, rule: &Rule, operands: &[Operand]) -> bool {
    rule.operands.iter().zip(operands).all(|((id, operand), given)| match (operand.kind, &given.value) {
        (OperandKind::Register(_), &Expression::Number(number)) => cpu.takes(rule, id, number, 0),
        _ => true,
    })
}
