//! Passes that look at several functions at once.

pub mod arguments;
pub mod inline;
pub mod library;
pub mod lookup;
pub mod references;
pub mod summaries;
pub mod variables;
