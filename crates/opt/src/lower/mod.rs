//! Passes that choose, by cost, the form in which the back end gets an operation.

pub mod arithmetic;
mod divide;
mod multiply;
pub mod switch;
