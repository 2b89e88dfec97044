//! Literal pools. One follows the function, and more are put inside it where loads do not reach that far.

use isacc_asm::{Argument, Name};
use isacc_source::Span;

use super::relax::Site;
use super::{Emitter, Line};
use crate::machine::same_argument;

/// What the next pattern and the jump around a pool may add, unless that is over a quarter of the reach.
const MARGIN: u64 = 128;

/// A jump may yet grow to this many times its length.
const GROWTH: u64 = 3;

/// The words that are still to be placed.
#[derive(Default)]
pub struct Pool {
    pub words: Vec<(Name, Argument)>,
    /// How many lines have been measured, and the length of those since the first of the words was used.
    measured: usize,
    distance: u64,
}

impl Emitter<'_> {
    /// The label of a word with these contents.
    pub(super) fn pooled(&mut self, contents: &Argument) -> Name {
        if let Some(known) = self.pool.words.iter().rev().take(256).find(|entry| same_argument(&entry.1, contents)) {
            return known.0.clone();
        }
        if self.pool.words.is_empty() {
            (self.pool.measured, self.pool.distance) = (self.lines.len(), 0);
        }
        let name = self.fresh_label("pool");
        self.pool.words.push((name.clone(), contents.clone()));
        name
    }

    /// Places the pool here if it can wait no longer, or sooner where control does not pass.
    pub(super) fn offer_pool(&mut self, is_passed: bool) {
        let target = self.planner.target;
        if self.pool.words.is_empty() || target.code_alignment < target.word_alignment() {
            return;
        }
        let length = |line: &Line| self.length(line) * if matches!(line, Line::Site(_)) { GROWTH } else { 1 };
        self.pool.distance += self.lines[self.pool.measured..].iter().map(length).sum::<u64>();
        self.pool.measured = self.lines.len();
        let reach = self.planner.pool_reach();
        let needed = self.pool.distance + self.pool.words.len() as u64 * target.word_size() + MARGIN.min(reach / 4);
        if needed < reach / if is_passed { 1 } else { 2 } {
            return;
        }
        let past = is_passed.then(|| self.fresh_label("past"));
        self.lines
            .extend(past.clone().map(|past| Line::Site(Site::jump(self.planner, Span::NONE).within_block().to(past))));
        self.place_pool();
        self.lines.extend(past.map(Line::Label));
    }

    /// Writes code that never runs on into what follows, and then a pool of its own.
    pub(super) fn with_own_pool<Outcome>(&mut self, write: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let target = self.planner.target;
        if target.code_alignment < target.word_alignment() {
            return write(self);
        }
        let outer = std::mem::take(&mut self.pool);
        let outcome = write(self);
        self.place_pool();
        self.pool = outer;
        outcome
    }

    pub(super) fn place_pool(&mut self) {
        self.lines
            .extend(self.pool.words.drain(..).flat_map(|(name, contents)| [Line::Label(name), Line::Word(contents)]));
    }
}
