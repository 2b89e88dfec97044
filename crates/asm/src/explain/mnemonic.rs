//! Finds what a first word can start, and which alternatives its suffixes choose.

use isacc_cpu::{Branch, Cpu, OperandKind, Spelling, SyntaxPiece, Tree};

use crate::cursor::is_word;
use crate::syntax::grammar::Grammar;

/// Bounds the ways to read one word, in a description with very many empty alternatives.
const MOST_WAYS: usize = 64;

/// A tree, and what is left of the word after it; `None` once the syntax has gone past the word's end.
type Way<'a> = (Tree, Option<&'a str>);

pub fn find(grammar: &Grammar, cpu: &Cpu, word: &str) -> Vec<Tree> {
    let mut trees = Vec::new();
    if word.is_empty() || !word.bytes().all(is_word) {
        return trees;
    }
    for &spelling in &grammar.vocabulary.spellings {
        for (tree, rest) in ways(grammar, cpu, spelling, word) {
            if rest.is_none_or(str::is_empty) && !trees.contains(&tree) {
                trees.push(tree);
            }
        }
    }
    trees.sort_by_key(|tree| matches!(tree.spelling, Spelling::Pseudo(_)));
    trees
}

fn ways<'a>(grammar: &Grammar, cpu: &Cpu, spelling: Spelling, word: &'a str) -> Vec<Way<'a>> {
    let (respelling, (syntax, operands)) = (cpu.dialects.respelling(spelling), cpu.syntax_of(spelling));
    let mut found = vec![(Tree::open(cpu, respelling.map_or(spelling, |respelling| respelling.of)), Some(word))];
    for piece in syntax {
        let advance = |(tree, rest): Way<'a>| match (piece, rest) {
            (_, None) => vec![(tree, None)],
            (SyntaxPiece::Text(text), Some(rest)) => Vec::from_iter(after(text, rest).map(|rest| (tree, rest))),
            (&SyntaxPiece::Operand(id), Some(rest)) if let OperandKind::Form(form) = operands[id].kind => {
                let alternatives = grammar.vocabulary.alternatives[form].iter();
                let chosen = alternatives.flat_map(|&rule| ways(grammar, cpu, Spelling::Instruction(rule), rest));
                let with = |(alternative, rest): Way<'a>| {
                    let mut tree = tree.clone();
                    tree.operands[respelling.map_or(id, |other| other.operands[id])] = Branch::Chosen(alternative);
                    (tree, rest)
                };
                chosen.map(with).collect()
            }
            (SyntaxPiece::Operand(_), Some(rest)) => Vec::from_iter(rest.is_empty().then_some((tree, None))),
        };
        found = found.into_iter().flat_map(advance).take(MOST_WAYS).collect();
    }
    found
}

/// What is left of a word after some text of a syntax. A suffix that starts with a dot may be left out.
fn after<'a>(text: &str, word: &'a str) -> Option<Option<&'a str>> {
    let own = &text[..text.bytes().take_while(|&byte| is_word(byte)).count()];
    let (shared, rest) = word.split_at_checked(own.len().min(word.len()))?;
    let (start, unread) = own.split_at_checked(shared.len())?;
    match unread {
        _ if !start.eq_ignore_ascii_case(shared) => None,
        "" if own == text => Some(Some(rest)),
        _ => (rest.is_empty() && (unread.is_empty() || unread.starts_with('.'))).then_some(None),
    }
}
