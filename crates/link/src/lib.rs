//! The linker of isacc, and its memory images.
