//! From bits to instructions.
//!
//! A tree over the bits that instructions fix in their leading words narrows the candidates.
//! Each candidate is then matched as a grammar: its words are compared until one needs a form,
//! whose alternatives are tried in turn. The work is the sum of the forms' sizes, not their product.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use cranelift_entity::{EntityRef, PrimaryMap};
use isacc_bits::{WIDEST, Width, mask, signed, wrap};
use smallvec::{SmallVec, smallvec};

use crate::encode::word_width;
use crate::{Cpu, Instruction, OperandId, OperandKind, Piece, Prefix, Rule, RuleId, Signedness, Units};

pub struct Decoder<'a> {
    cpu: &'a Cpu,
    words: PrimaryMap<RuleId, Vec<Word>>,
    /// Made when first needed, since a machine may never run.
    tree: OnceLock<Tree>,
    longest: usize,
}

/// What one word of a rule demands of the bits, whatever its forms turn out to be.
#[derive(Default)]
struct Word {
    /// `None` when the word is one part whose width varies.
    width: Option<Width>,
    longest: Width,
    mask: u128,
    value: u128,
    parts: Vec<Part>,
    /// For each width that the word can have, the bits that it then always has.
    outlines: SmallVec<[Outline; 1]>,
}

#[derive(Clone, Copy, Default)]
struct Outline {
    width: Width,
    mask: u128,
    value: u128,
}

struct Part {
    operand: OperandId,
    part: usize,
    shift: Width,
}

/// An instruction with the bits that it fixes among the first units, the first unit lowest.
#[derive(Clone, Copy)]
struct Candidate {
    rule: RuleId,
    drops_prefix: bool,
    mask: u128,
    value: u128,
}

/// The most candidates that one instruction has for the widths of its leading words.
const MOST_OUTLINES: usize = 16;

enum Tree {
    Leaf(Vec<Candidate>),
    /// The candidates that need this bit clear, need it set, and do not care.
    Test(Width, Box<[Tree; 3]>),
}

impl Tree {
    fn new(candidates: Vec<Candidate>) -> Tree {
        let side = |candidate: &Candidate, bit: Width| match candidate.mask >> bit & 1 {
            0 => 2,
            _ => (candidate.value >> bit & 1) as usize,
        };
        let balance = |bit: Width| {
            let mut counts = [0; 3];
            candidates.iter().for_each(|candidate| counts[side(candidate, bit)] += 1);
            counts[0].min(counts[1])
        };
        let used = candidates.iter().fold(0, |bits, candidate| bits | candidate.value);
        match (0..WIDEST).filter(|bit| used >> bit & 1 == 1).max_by_key(|&bit| balance(bit)) {
            Some(bit) if candidates.len() > 4 && balance(bit) > 0 => {
                let those =
                    |wanted| candidates.iter().filter(|candidate| side(candidate, bit) == wanted).copied().collect();
                Tree::Test(bit, Box::new([0, 1, 2].map(|wanted| Tree::new(those(wanted)))))
            }
            _ => Tree::Leaf(candidates),
        }
    }

    fn visit(&self, bits: u128, found: &mut impl FnMut(&Candidate)) {
        match self {
            Tree::Leaf(candidates) => {
                candidates.iter().filter(|one| bits & one.mask == one.value).for_each(found);
            }
            Tree::Test(bit, sides) => {
                sides[(bits >> bit & 1) as usize].visit(bits, found);
                sides[2].visit(bits, found);
            }
        }
    }

    /// The same, where only some of the bits are known.
    fn visit_possible(&self, bits: u128, known: u128, found: &mut impl FnMut(&Candidate)) {
        match self {
            Tree::Leaf(candidates) => {
                candidates.iter().filter(|one| (bits ^ one.value) & one.mask & known == 0).for_each(found);
            }
            Tree::Test(bit, sides) => {
                let is_possible = |&side: &usize| side == 2 || known >> bit & 1 == 0 || bits >> bit & 1 == side as u128;
                (0..3).filter(is_possible).for_each(|side| sides[side].visit_possible(bits, known, found));
            }
        }
    }
}

/// An alternative chosen for a form operand. Rule 0 of a search is the instruction, and rule
/// `n + 1` is its choice `n`.
#[derive(Clone, Copy)]
struct Choice {
    owner: usize,
    operand: OperandId,
    alternative: RuleId,
}

enum Stop {
    Mismatch,
    Choose { owner: usize, operand: OperandId },
}

struct Search<'a> {
    decoder: &'a Decoder<'a>,
    units: &'a [u64],
    address: u64,
    instruction: RuleId,
    drops_prefix: bool,
    choices: SmallVec<[Choice; 8]>,
    best: Option<(Rank, Instruction)>,
    /// Where only these bits of the units are known, the search lists every flat rule that is `possible`.
    known: Option<&'a [u64]>,
    possible: Vec<Arc<Rule>>,
}

/// The most flat rules that are listed for bits that are partly unknown.
pub(crate) const MOST_POSSIBLE: usize = 256;

/// The match that fixes the most bits wins. Of equals, it is the first instruction, with the fewest variants among its forms.
type Rank = (Reverse<Width>, RuleId, usize);

impl<'a> Decoder<'a> {
    pub fn new(cpu: &'a Cpu) -> Decoder<'a> {
        let mut words = PrimaryMap::new();
        // An alternative always comes before the rules that use its form.
        for rule in cpu.rules.values() {
            let shapes = rule.encoding.words.iter().map(|pieces| Word::new(cpu, rule, pieces, &words)).collect();
            words.push(shapes);
        }
        let unit = cpu.code_memory().unit;
        let longest = cpu.instructions().map(|rule| words[rule].iter().map(|word| word.longest).sum::<Width>()).max();
        Decoder { cpu, words, tree: OnceLock::new(), longest: (longest.unwrap_or(unit) / unit) as usize }
    }

    /// The most units that an instruction can have.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// The instruction that `units` start with, given that they lie at `address`.
    pub fn decode(&self, units: &[u64], address: u64) -> Option<Instruction> {
        let mut search = Search::new(self, units, address);
        self.tree().visit(self.leading(units), &mut |candidate| search.start(candidate));
        search.best.map(|(_, instruction)| instruction)
    }

    /// The flat rules whose fixed bits agree with the `known` bits of `units`. Both are as long as the longest instruction.
    pub(crate) fn possible(&self, units: &[u64], known: &[u64]) -> Vec<Arc<Rule>> {
        let mut search = Search { known: Some(known), ..Search::new(self, units, 0) };
        self.tree().visit_possible(self.leading(units), self.leading(known), &mut |candidate| search.start(candidate));
        search.possible
    }

    fn leading(&self, units: &[u64]) -> u128 {
        pack(units.iter().copied().take(self.longest), self.cpu.code_memory().unit)
    }

    fn tree(&self) -> &Tree {
        let all = || self.cpu.instructions().flat_map(|rule| candidates(self.cpu, rule, &self.words[rule])).collect();
        self.tree.get_or_init(|| Tree::new(all()))
    }
}

/// One for each place at which the words that vary in width can leave the fixed bits after them.
fn candidates(cpu: &Cpu, rule: RuleId, words: &[Word]) -> impl Iterator<Item = Candidate> {
    let unit = cpu.code_memory().unit;
    let optional = match cpu.rules[rule].prefix {
        Prefix::Optional(word, default) if default & words[word].mask == words[word].value => Some(word),
        _ => None,
    };
    let telling = words.iter().rposition(|word| word.mask != 0).map_or(0, |last| last + 1);
    [false, true].into_iter().take(1 + usize::from(optional.is_some())).flat_map(move |drops_prefix| {
        let mut found = vec![Outline::default()];
        for word in (0..telling).filter(|&word| !drops_prefix || Some(word) != optional).map(|word| &words[word]) {
            if found.len() * word.outlines.len() > MOST_OUTLINES {
                break;
            }
            let follow = |before: Outline, own: &Outline| {
                let place = |bits| pack(cpu.split_units(cpu.code, bits, own.width), unit).unbounded_shl(before.width);
                let (mask, value) = (before.mask | place(own.mask), before.value | place(own.value));
                Outline { width: before.width + own.width, mask, value }
            };
            found = found.iter().flat_map(|&before| word.outlines.iter().map(move |own| follow(before, own))).collect();
        }
        found.into_iter().map(move |Outline { mask, value, .. }| Candidate { rule, drops_prefix, mask, value })
    })
}

pub(crate) fn fixed_width(rule: &Rule) -> Width {
    let fixed = rule.encoding.words.iter().flatten().filter(|piece| matches!(piece, Piece::Fixed { .. }));
    fixed.map(|piece| piece.width()).sum()
}

/// The inverse of [`pack`], with zeros after it up to `count` units.
pub(crate) fn unpack(bits: u128, unit: Width, count: usize) -> Units {
    (0..count as Width).map(|index| (bits.unbounded_shr(index * unit) & mask(unit)) as u64).collect()
}

/// As many units as fit in 128 bits, the first lowest.
pub(crate) fn pack(units: impl Iterator<Item = u64>, unit: Width) -> u128 {
    units.zip((0..WIDEST).step_by(unit as usize)).fold(0, |bits, (unit, shift)| bits | u128::from(unit) << shift)
}

impl Word {
    fn new(cpu: &Cpu, rule: &Rule, pieces: &[Piece], known: &PrimaryMap<RuleId, Vec<Word>>) -> Word {
        let (mut word, mut varies) = (Word::default(), false);
        for &piece in pieces.iter().rev() {
            let shift = word.longest;
            word.longest += piece.width();
            match piece {
                Piece::Fixed { value, width } => {
                    word.mask |= mask(width) << shift;
                    word.value |= value << shift;
                }
                Piece::Part { operand, part } if let OperandKind::Form(form) = rule.operands[operand].kind => {
                    let shapes = || cpu.forms[form].alternatives.iter().map(|&alternative| &known[alternative][part]);
                    let longest = shapes().map(|shape| shape.longest).max().unwrap_or(0);
                    varies |= shapes().any(|shape| shape.width != Some(longest));
                    word.longest += longest;
                    if varies {
                        shapes().flat_map(|shape| &shape.outlines).for_each(|&outline| word.allow(outline));
                    }
                    word.parts.push(Part { operand, part, shift });
                }
                _ => {}
            }
        }
        if !varies {
            word.allow(Outline { width: word.longest, mask: word.mask, value: word.value });
        }
        Word { width: (!varies).then_some(word.longest), ..word }
    }

    fn allow(&mut self, outline: Outline) {
        match self.outlines.iter_mut().find(|known| known.width == outline.width) {
            Some(known) => {
                known.mask &= outline.mask & !(known.value ^ outline.value);
                known.value &= known.mask;
            }
            None => self.outlines.push(outline),
        }
    }
}

impl<'a> Search<'a> {
    fn new(decoder: &'a Decoder<'a>, units: &'a [u64], address: u64) -> Search<'a> {
        let (choices, possible) = Default::default();
        let instruction = RuleId::new(0);
        Search { decoder, units, address, instruction, drops_prefix: false, choices, best: None, known: None, possible }
    }

    fn start(&mut self, candidate: &Candidate) {
        (self.instruction, self.drops_prefix) = (candidate.rule, candidate.drops_prefix);
        self.explore();
    }

    fn rule(&self, index: usize) -> RuleId {
        index.checked_sub(1).map_or(self.instruction, |choice| self.choices[choice].alternative)
    }

    fn chosen(&self, owner: usize, operand: OperandId) -> Result<usize, Stop> {
        let choice = self.choices.iter().position(|choice| choice.owner == owner && choice.operand == operand);
        choice.map(|index| index + 1).ok_or(Stop::Choose { owner, operand })
    }

    fn explore(&mut self) {
        let cpu = self.decoder.cpu;
        let (mut units, mut choices) = (self.units, SmallVec::new());
        let prefix = cpu.rules[self.instruction].prefix;
        let is_dropped =
            |word| self.drops_prefix && matches!(prefix, Prefix::Optional(optional, _) if optional == word);
        let words = 0..self.decoder.words[self.instruction].len();
        let matched =
            words.filter(|&word| !is_dropped(word)).try_for_each(|word| self.match_units(0, word, &mut units));
        match matched.and_then(|()| self.preorder(0, &mut choices)) {
            Ok(()) => self.consider(&choices),
            Err(Stop::Mismatch) => {}
            Err(_) if self.possible.len() >= MOST_POSSIBLE => {}
            Err(Stop::Choose { owner, operand }) => {
                let OperandKind::Form(form) = cpu.rules[self.rule(owner)].operands[operand].kind else { return };
                for &alternative in &cpu.forms[form].alternatives {
                    self.choices.push(Choice { owner, operand, alternative });
                    self.explore();
                    self.choices.pop();
                }
            }
        }
    }

    fn match_units(&self, owner: usize, word: usize, units: &mut &[u64]) -> Result<(), Stop> {
        let (cpu, shape) = (self.decoder.cpu, &self.decoder.words[self.rule(owner)][word]);
        let Some(width) = shape.width else {
            return self.match_units(self.chosen(owner, shape.parts[0].operand)?, shape.parts[0].part, units);
        };
        let start = self.units.len() - units.len();
        let own = units.split_off(..(width / cpu.code_memory().unit) as usize).ok_or(Stop::Mismatch)?;
        let known = self.known.map_or(u128::MAX, |known| cpu.join_units(cpu.code, &known[start..][..own.len()]));
        self.match_bits(owner, word, cpu.join_units(cpu.code, own), known)
    }

    fn match_bits(&self, owner: usize, word: usize, bits: u128, known: u128) -> Result<(), Stop> {
        let shape = &self.decoder.words[self.rule(owner)][word];
        if (bits ^ shape.value) & shape.mask & known != 0 {
            return Err(Stop::Mismatch);
        }
        shape.parts.iter().try_for_each(|part| {
            let (bits, known) = (bits.unbounded_shr(part.shift), known.unbounded_shr(part.shift));
            self.match_bits(self.chosen(owner, part.operand)?, part.part, bits, known)
        })
    }

    fn preorder(&self, owner: usize, choices: &mut SmallVec<[RuleId; 8]>) -> Result<(), Stop> {
        self.decoder.cpu.rules[self.rule(owner)].forms().try_for_each(|(operand, _)| {
            let chosen = self.chosen(owner, operand)?;
            choices.push(self.rule(chosen));
            self.preorder(chosen, choices)
        })
    }

    fn consider(&mut self, choices: &[RuleId]) {
        let rule = match self.drops_prefix {
            true => self.decoder.cpu.flatten_unprefixed(self.instruction, choices),
            false => Some(self.decoder.cpu.flatten(self.instruction, choices)),
        };
        let Some(rule) = rule else { return };
        if self.known.is_some() {
            return self.possible.push(rule);
        }
        let variants = choices.iter().filter(|&&choice| self.decoder.cpu.rules[choice].is_variant).count();
        let rank = (Reverse(fixed_width(&rule)), self.instruction, variants);
        if self.best.as_ref().is_none_or(|(best, _)| rank < *best)
            && let Some(arguments) = self.decoder.cpu.arguments(&rule, self.units, self.address.into())
        {
            self.best = Some((rank, Instruction { rule, arguments }));
        }
    }
}

/// The bits of a register number or field that have been read so far.
#[derive(Clone, Copy, Default)]
struct Gathered {
    value: u128,
    seen: u128,
}

impl Gathered {
    /// `None` when bits that are placed twice disagree.
    fn add(&mut self, bits: u128, low: Width, width: Width) -> Option<()> {
        let (bits, place) = ((bits & mask(width)) << low, mask(width) << low);
        let agree = (self.value ^ bits) & self.seen & place == 0;
        *self = Gathered { value: self.value | bits, seen: self.seen | place };
        agree.then_some(())
    }
}

impl Cpu {
    /// Reads the operands of a flat rule whose fixed bits match.
    pub fn arguments(&self, rule: &Rule, mut units: &[u64], pc: i128) -> Option<SmallVec<[i128; 4]>> {
        let mut registers: SmallVec<[Gathered; 4]> = smallvec![Gathered::default(); rule.operands.len()];
        let mut fields: SmallVec<[Gathered; 4]> = smallvec![Gathered::default(); rule.encoding.fields.len()];
        for word in &rule.encoding.words {
            let own = units.split_off(..(word_width(word) / self.code_memory().unit) as usize)?;
            let mut bits = self.join_units(self.code, own);
            for &piece in word.iter().rev() {
                match piece {
                    Piece::Register { operand, low, width } => registers[operand.index()].add(bits, low, width)?,
                    Piece::Field { field, low, width } => fields[field].add(bits, low, width)?,
                    _ => {}
                }
                bits = bits.unbounded_shr(piece.width());
            }
        }
        let mut arguments: SmallVec<[i128; 4]> = registers.iter().map(|number| number.value as i128).collect();
        for (field, Gathered { value, .. }) in rule.encoding.fields.iter().zip(fields) {
            let is_signed = field.size.signedness == Signedness::Signed;
            let result = if is_signed { signed(value, field.size.width) } else { value as i128 };
            let value = match &rule.operands[field.operand].table {
                Some(table) => table.value(value)?,
                None => field.formula.solve(result, pc)?,
            };
            let is_address = rule.operands[field.operand].kind == OperandKind::Address;
            arguments[field.operand.index()] =
                if is_address { wrap(value, self.code_memory().address) as i128 } else { value };
        }
        let exists = |((id, operand), value): ((OperandId, &crate::Operand), &i128)| match operand.kind {
            OperandKind::Register(file) => {
                let member = u32::try_from(*value).ok().and_then(|number| self.files[file].numbered(number));
                member.is_some_and(|member| rule.can_name(id, member))
            }
            OperandKind::Sized(size) => size.range().contains(value),
            OperandKind::List(list) => list.members(self, *value).is_some(),
            _ => true,
        };
        rule.operands.iter().zip(&arguments).all(exists).then_some(arguments)
    }
}
