//! The optimizer of isacc.
