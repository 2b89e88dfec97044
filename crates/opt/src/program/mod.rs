//! Passes that look at several functions at once.

pub mod inline;
pub mod references;
pub mod variables;
