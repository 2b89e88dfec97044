//! CPU descriptions: parsing, checking, encoding, decoding and effects.

mod decode;
mod encode;
mod execute;
mod expression;
mod flatten;
mod lint;
mod list;
mod model;
mod parse;
mod patch;
mod print;
mod tree;
mod units;

pub use decode::Decoder;
pub use encode::Misfit;
pub use execute::{Outcome, State, evaluate, execute, execute_effect};
pub use flatten::FlatRules;
pub use lint::{Rivals, lint};
pub use list::List;
pub use model::*;
pub use parse::parse;
pub use tree::{BitField, Branch, Content, Tree};
pub use units::Units;
