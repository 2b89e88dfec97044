//! Whether a syntax can start with a given word, when forms spell parts of that word.

use isacc_cpu::{Cpu, OperandKind, Spelling, SyntaxPiece, Vocabulary};

use super::line::Pattern;
use crate::cursor::is_word;

/// The lengths of the word's starts that the syntax so far can spell, one bit for each.
type Lengths = u64;

/// Forms that nest can name one another very many times.
const MOST_STEPS: u32 = 10_000;

struct Search<'a> {
    cpu: &'a Cpu,
    vocabulary: &'a Vocabulary,
    word: &'a [u8],
    steps: u32,
    is_possible: bool,
}

/// The first letters of a word, packed for a test that rules out most spellings at once.
#[derive(Clone, Copy)]
pub struct Start {
    letters: u32,
    mask: u32,
}

impl Start {
    pub fn of_word(text: &[u8]) -> Start {
        let letters = text.iter().take(size_of::<u32>()).take_while(|&&byte| is_word(byte));
        letters.zip((0..).step_by(8)).fold(Start { letters: 0, mask: 0 }, |start, (letter, shift)| Start {
            letters: start.letters | u32::from(letter.to_ascii_lowercase()) << shift,
            mask: start.mask | 0xFF << shift,
        })
    }

    pub fn of(pattern: Pattern) -> Start {
        let Some(SyntaxPiece::Text(text)) = pattern.syntax.first() else { return Start::of_word(&[]) };
        Start::of_word(text.as_bytes())
    }

    pub fn begins(self, word: Start) -> bool {
        word.letters & self.mask == self.letters
    }
}

/// May say yes wrongly, but never no.
pub fn can_start(cpu: &Cpu, vocabulary: &Vocabulary, spelling: Spelling, word: &str) -> bool {
    let mut search = Search { cpu, vocabulary, word: word.as_bytes(), steps: 0, is_possible: false };
    word.len() >= Lengths::BITS as usize
        || search.pattern(Pattern::of(cpu, spelling), 1) >> word.len() != 0
        || search.is_possible
}

impl Search<'_> {
    fn pattern(&mut self, pattern: Pattern, mut lengths: Lengths) -> Lengths {
        self.steps += 1;
        self.is_possible |= self.steps > MOST_STEPS;
        for piece in pattern.syntax {
            lengths = match piece {
                _ if lengths == 0 || self.is_possible => break,
                SyntaxPiece::Text(text) => (0..=self.word.len())
                    .filter(|length| lengths >> length & 1 == 1)
                    .fold(0, |all, length| all | self.text(text, length)),
                SyntaxPiece::Operand(id) if let OperandKind::Form(form) = pattern.operands[*id].kind => {
                    self.vocabulary.alternatives[form].iter().fold(0, |all, &alternative| {
                        all | self.pattern(Pattern::of(self.cpu, Spelling::Instruction(alternative)), lengths)
                    })
                }
                SyntaxPiece::Operand(_) => {
                    self.is_possible = true;
                    0
                }
            };
        }
        lengths
    }

    fn text(&mut self, text: &str, start: usize) -> Lengths {
        let text = if start == 0 { text.trim_start() } else { text }.as_bytes();
        let length = text.iter().take_while(|&&byte| is_word(byte)).count();
        let end = start + length;
        if !self.word.get(start..end).is_some_and(|part| part.eq_ignore_ascii_case(&text[..length])) {
            return 0;
        }
        let Some(&following) = text.get(length) else { return 1 << end };
        self.is_possible |= end == self.word.len() || Some(following) == self.cpu.syntax.optional;
        0
    }
}
