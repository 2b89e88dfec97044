//! The C front end of isacc.
