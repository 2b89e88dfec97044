//! What is assembled, apart from any text: values, symbols, chosen instructions and sections.

pub mod expression;
pub mod fit;
pub mod section;
pub mod selection;
pub mod step;
pub mod symbols;
pub mod value;
