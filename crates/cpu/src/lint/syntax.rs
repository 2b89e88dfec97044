//! Syntax that the assembler can never reach, or cannot read in just one way.

use cranelift_entity::PrimaryMap;
use isacc_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sample;
use crate::{Cpu, LinePiece, Operand, OperandId, OperandKind, Pseudo, Rule, Spelling, SyntaxPiece};

/// How many earlier spellings of the same outline one is compared with.
const MOST_RIVALS: usize = 64;

/// A flat rule, an alternative or a pseudo-instruction.
#[derive(Clone, Copy)]
struct Way<'a> {
    syntax: &'a [SyntaxPiece],
    operands: &'a PrimaryMap<OperandId, Operand>,
    /// The bits, which may narrow what the operands take.
    rule: Option<&'a Rule>,
    /// A pseudo-instruction gives way when its condition fails, or its lines do not fit.
    is_conditional: bool,
    span: Span,
}

impl<'a> Way<'a> {
    fn of_rule(rule: &'a Rule) -> Way<'a> {
        Way { syntax: &rule.syntax, operands: &rule.operands, rule: Some(rule), is_conditional: false, span: rule.span }
    }

    fn of_pseudo(pseudo: &'a Pseudo) -> Way<'a> {
        let Pseudo { syntax, operands, condition, span, .. } = pseudo;
        Way { syntax, operands, rule: None, is_conditional: condition.is_some() || !operands.is_empty(), span: *span }
    }

    /// The text without spaces, with one mark for each operand.
    fn outline(self) -> String {
        let piece = |piece: &SyntaxPiece| match piece {
            SyntaxPiece::Text(text) => text.split_whitespace().collect::<String>().to_lowercase(),
            SyntaxPiece::Operand(_) => "\n".into(),
        };
        self.syntax.iter().map(piece).collect()
    }

    fn takes(self, cpu: &Cpu, operand: OperandId, value: i128, pc: u64) -> bool {
        match (self.rule, self.operands[operand].kind) {
            (Some(rule), _) => cpu.takes(rule, operand, value, pc),
            (None, OperandKind::Sized(size)) => size.range().contains(&value),
            (None, _) => true,
        }
    }

    /// Whether this accepts every line that a later way of the same outline does.
    fn hides(self, later: Way, cpu: &Cpu) -> bool {
        let pc = (cpu.code_memory().size / 2) as u64;
        let near_powers = (0..=64).flat_map(|power| [1i128 << power, -1 << power]).flat_map(|power| [power - 1, power]);
        let values = near_powers.flat_map(|value| [value, value + i128::from(pc)]);
        let covers = |((id, own), other): ((OperandId, &Operand), &Operand)| match (own.kind, other.kind) {
            (OperandKind::Register(own), OperandKind::Register(other)) => {
                let names = |file| cpu.files[file].members.iter().map(|member: &crate::Member| &member.names[0]);
                own == other || names(other).collect::<FxHashSet<_>>().is_subset(&names(own).collect())
            }
            (OperandKind::List(_), _) | (_, OperandKind::List(_)) => own.kind == other.kind,
            (OperandKind::Register(_) | OperandKind::Form(_) | OperandKind::Constant | OperandKind::Symbol, _)
            | (_, OperandKind::Register(_) | OperandKind::Form(_) | OperandKind::Symbol) => own.kind == other.kind,
            _ => values.clone().all(|value| !later.takes(cpu, id, value, pc) || self.takes(cpu, id, value, pc)),
        };
        !self.is_conditional && self.operands.iter().zip(later.operands.values()).all(covers)
    }
}

/// The ways seen so far, by outline.
#[derive(Default)]
struct Earlier<'a>(FxHashMap<String, Vec<Way<'a>>>);

impl<'a> Earlier<'a> {
    /// Adds the ways of one item, and warns if earlier ones hide them all.
    fn add(&mut self, cpu: &Cpu, ways: Vec<Way<'a>>) -> Option<Diagnostic> {
        let hider = |way: &Way| {
            self.0.get(&way.outline())?.iter().take(MOST_RIVALS).find(|rival| rival.hides(*way, cpu)).copied()
        };
        let hiders: Option<Vec<Way>> = ways.iter().map(hider).collect();
        let warning = hiders.and_then(|hiders| Some((*ways.first()?, *hiders.first()?))).map(|(way, hider)| {
            let problem = format!("the assembler never chooses `{}`", cpu.print_syntax(way.syntax, way.operands));
            Diagnostic::warning(way.span, problem).note_at(hider.span, "this comes first, and takes all the same lines")
        });
        ways.into_iter().for_each(|way| self.0.entry(way.outline()).or_default().push(way));
        warning
    }
}

pub fn check(cpu: &Cpu, samples: &[Sample]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for form in cpu.forms.values() {
        let mut earlier = Earlier::default();
        for way in form.alternatives.iter().map(|&alternative| Way::of_rule(&cpu.rules[alternative])) {
            found.extend(unreadable(cpu, way));
            // A formula with `next` has no value until the rule is flat.
            if way.rule.is_some_and(|rule| !rule.encoding.fields.iter().any(|field| field.formula.uses_pc())) {
                found.extend(earlier.add(cpu, vec![way]));
            }
        }
    }
    let flats: FxHashMap<_, _> = samples.iter().map(|sample| (sample.rule, &sample.flats)).collect();
    let (mut earlier, mnemonics) = (Earlier::default(), Mnemonics::new(cpu));
    for &spelling in &cpu.spellings {
        let (whole, ways) = match spelling {
            Spelling::Instruction(rule) => {
                (Way::of_rule(&cpu.rules[rule]), flats[&rule].iter().map(|flat| Way::of_rule(flat)).collect())
            }
            Spelling::Pseudo(pseudo) => {
                found.extend(mnemonics.check(&cpu.pseudos[pseudo]));
                (Way::of_pseudo(&cpu.pseudos[pseudo]), vec![Way::of_pseudo(&cpu.pseudos[pseudo])])
            }
        };
        found.extend(unreadable(cpu, whole));
        found.extend(earlier.add(cpu, ways));
    }
    found
}

fn unreadable(cpu: &Cpu, way: Way) -> Option<Diagnostic> {
    let is_number = |piece: &SyntaxPiece| match piece {
        SyntaxPiece::Operand(id) => {
            !matches!(way.operands[*id].kind, OperandKind::Register(_) | OperandKind::Form(_) | OperandKind::List(_))
        }
        SyntaxPiece::Text(_) => false,
    };
    let holds = |marker: &&String| {
        way.syntax.iter().any(|piece| matches!(piece, SyntaxPiece::Text(text) if text.contains(*marker)))
    };
    if let Some(marker) = cpu.syntax.comments.iter().chain(&cpu.syntax.separator).find(holds) {
        let problem =
            Diagnostic::error(way.span, format!("this can never be written, because `{marker}` ends a statement"));
        return Some(problem.note("choose other markers with `syntax { comment \"…\" }`"));
    }
    let visible = way
        .syntax
        .iter()
        .filter(|piece| !matches!(piece, SyntaxPiece::Text(text) if matches!(text.trim(), "" | "+" | "-")));
    let is_ambiguous =
        visible.clone().zip(visible.skip(1)).any(|(first, second)| is_number(first) && is_number(second));
    is_ambiguous.then(|| Diagnostic::warning(way.span, "two numbers in a row are ambiguous: `1 -2` is one expression"))
}

/// The words that a line can start with: whole ones, and those that a form continues.
struct Mnemonics {
    whole: FxHashSet<String>,
    stems: FxHashSet<String>,
}

impl Mnemonics {
    fn new(cpu: &Cpu) -> Mnemonics {
        let mut mnemonics = Mnemonics { whole: FxHashSet::default(), stems: FxHashSet::default() };
        for &spelling in &cpu.dialects.vocabulary.spellings {
            let syntax = cpu.syntax_of(spelling).0;
            let word = SyntaxPiece::mnemonic(syntax);
            let is_stem = word.is_empty() || syntax.len() > 1 && syntax[0] == SyntaxPiece::Text(word.into());
            if is_stem { &mut mnemonics.stems } else { &mut mnemonics.whole }.insert(word.to_lowercase());
        }
        mnemonics
    }

    fn check(&self, pseudo: &Pseudo) -> Option<Diagnostic> {
        pseudo.lines.iter().find_map(|line| {
            let Some(LinePiece::Text(text)) = line.first() else { return None };
            let word = text.split_whitespace().next()?.to_lowercase();
            let is_unfinished = line.len() > 1 && word.len() == text.len();
            let has_stem =
                (0..=word.len()).any(|length| word.get(..length).is_some_and(|stem| self.stems.contains(stem)));
            let is_known =
                is_unfinished || has_stem || self.whole.contains(&word) || word.starts_with('.') || word.ends_with(':');
            let problem = || {
                Diagnostic::warning(pseudo.span, format!("this expands to `{word}`, but there is no such instruction"))
            };
            (!is_known).then(|| problem().suggest(&word, self.whole.iter().map(String::as_str)))
        })
    }
}
