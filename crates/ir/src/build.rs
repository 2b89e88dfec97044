//! Ending and starting blocks, for a front end that always has a current one.

use isacc_source::Span;

use crate::{Block, Function, Terminator};

/// After a jump the current block is one that nothing reaches, so dead code needs no care.
pub trait BuildBlocks {
    /// The function, its current block, and the place that a terminator is given.
    fn insertion_point(&mut self) -> (&mut Function, &mut Block, Span);

    /// Ends the current block, and goes on in `next`.
    fn end_block(&mut self, terminator: Terminator, next: Block) {
        let (function, current, span) = self.insertion_point();
        let block = &mut function.blocks[std::mem::replace(current, next)];
        (block.terminator, block.span) = (terminator, span);
    }

    fn fall_into(&mut self, next: Block) {
        self.end_block(Terminator::Jump(next), next);
    }

    /// Ends the current block where nothing follows on.
    fn leave(&mut self, terminator: Terminator) {
        let dead = self.insertion_point().0.add_block();
        self.end_block(terminator, dead);
    }
}
