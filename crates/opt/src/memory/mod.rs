//! Passes that remove loads and stores.

pub mod dead_stores;
pub mod forward;
pub mod promote;
pub mod split;
pub mod waits;
