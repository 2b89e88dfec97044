//! CPU descriptions: parsing, checking, encoding, decoding and effects.

mod model;

pub use model::*;
