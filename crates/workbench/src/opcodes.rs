//! Which leading bits each instruction claims, and which are free.

use isacc_bits::{Endian, WIDEST, Width, mask};
use isacc_cpu::{Cpu, FormId, OperandKind, Piece, Prefix, Rule, RuleId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Beyond this many patterns, a word is said to claim all that they have in common.
const MOST_PATTERNS: usize = 256;
/// The sets of encodings that one search for free ones may look at.
const SEARCH_BUDGET: u32 = 20_000;

/// The encodings that have some bits at some values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cube {
    pub mask: u128,
    pub value: u128,
}

impl Cube {
    pub fn meets(self, other: Cube) -> bool {
        (self.value ^ other.value) & self.mask & other.mask == 0
    }

    pub fn with(self, bit: Width, value: u128) -> Cube {
        Cube { mask: self.mask | 1 << bit, value: self.value | value << bit }
    }

    fn shared(self, other: Cube) -> Cube {
        let mask = self.mask & other.mask & !(self.value ^ other.value);
        Cube { mask, value: self.value & mask }
    }
}

type Words = Vec<(Cube, Width)>;

struct Expander<'a> {
    cpu: &'a Cpu,
    /// Ignored bits are taken as the zeros that the assembler writes.
    fixes_ignored: bool,
    parts: FxHashMap<(FormId, usize), Words>,
}

fn bounded(words: impl Iterator<Item = (Cube, Width)>) -> Words {
    let words = words.unique().sorted_by_key(|word| word.1).collect_vec();
    if words.len() <= MOST_PATTERNS {
        return words;
    }
    words.into_iter().coalesce(|a, b| if a.1 == b.1 { Ok((a.0.shared(b.0), a.1)) } else { Err((a, b)) }).collect()
}

impl Expander<'_> {
    fn piece(&mut self, rule: &Rule, piece: Piece) -> Words {
        let (cpu, width) = (self.cpu, piece.width());
        match piece {
            Piece::Fixed { value, .. } => vec![(Cube { mask: mask(width), value }, width)],
            Piece::Ignored { .. } if self.fixes_ignored => vec![(Cube { mask: mask(width), value: 0 }, width)],
            Piece::Part { operand, part } if let OperandKind::Form(form) = rule.operands[operand].kind => {
                if !self.parts.contains_key(&(form, part)) {
                    let words =
                        bounded(cpu.forms[form].alternatives.iter().flat_map(|&one| self.word(&cpu.rules[one], part)));
                    self.parts.insert((form, part), words);
                }
                self.parts[&(form, part)].clone()
            }
            _ => vec![(Cube::default(), width)],
        }
    }

    fn word(&mut self, rule: &Rule, index: usize) -> Words {
        rule.encoding.words[index].iter().fold(vec![(Cube::default(), 0)], |words, &piece| {
            let join = |((high, above), (low, width)): ((Cube, Width), (Cube, Width))| {
                let [mask, value] =
                    [(high.mask, low.mask), (high.value, low.value)].map(|(high, low)| high.unbounded_shl(width) | low);
                (Cube { mask, value }, (above + width).min(WIDEST))
            };
            bounded(words.into_iter().cartesian_product(self.piece(rule, piece)).map(join))
        })
    }

    /// Each word that an instruction can start with.
    fn leading(&mut self, rule: &Rule) -> Words {
        let mut found = Vec::new();
        for index in 0..rule.encoding.words.len() {
            let words = self.word(rule, index);
            found.extend(words.iter().filter(|word| word.1 > 0));
            if words.iter().all(|word| word.1 > 0)
                && !matches!(rule.prefix, Prefix::Optional(optional, _) if optional == index)
            {
                break;
            }
        }
        found
    }
}

#[derive(Clone)]
pub struct Opcodes {
    /// The leading bits that every instruction has.
    pub width: Width,
    pub claims: Vec<(RuleId, Cube)>,
}

impl Opcodes {
    pub fn new(cpu: &Cpu, fixes_ignored: bool) -> Opcodes {
        let mut expander = Expander { cpu, fixes_ignored, parts: FxHashMap::default() };
        let words = cpu
            .instructions()
            .flat_map(|rule| expander.leading(&cpu.rules[rule]).into_iter().map(move |word| (rule, word)));
        let words = words.collect_vec();
        let width = words.iter().map(|(_, word)| word.1).min().unwrap_or(cpu.code_memory().unit);
        let claim = |(rule, (cube, own)): (RuleId, (Cube, Width))| {
            let first =
                |bits: u128| (if cpu.endian == Endian::Big { bits >> (own - width) } else { bits }) & mask(width);
            (rule, Cube { mask: first(cube.mask), value: first(cube.value) })
        };
        Opcodes { width, claims: words.into_iter().map(claim).unique().collect() }
    }

    /// How many instructions fix each bit.
    pub fn demand(&self) -> Vec<usize> {
        let fixing =
            |bit| self.claims.iter().filter(|claim| claim.1.mask >> bit & 1 == 1).dedup_by(|a, b| a.0 == b.0).count();
        (0..self.width).map(fixing).collect()
    }

    /// The encodings within a cube that no instruction claims.
    pub fn free(&self, within: Cube) -> Vec<Cube> {
        let mut found = Vec::new();
        self.split(within, &self.claims.iter().map(|claim| claim.1).unique().collect_vec(), &mut found, &mut {
            SEARCH_BUDGET
        });
        found
    }

    fn split(&self, cube: Cube, claims: &[Cube], found: &mut Vec<Cube>, budget: &mut u32) {
        let claims = claims.iter().copied().filter(|claim| claim.meets(cube)).collect_vec();
        let fixing = |bit: &Width| claims.iter().filter(|claim| (claim.mask & !cube.mask) >> bit & 1 == 1).count();
        if claims.is_empty() {
            found.push(cube);
        } else if *budget > 0
            && claims.iter().all(|claim| claim.mask & !cube.mask != 0)
            && let Some(bit) = (0..self.width).max_by_key(fixing)
        {
            *budget -= 1;
            (0..2).for_each(|value| self.split(cube.with(bit, value), &claims, found, budget));
        }
    }
}
