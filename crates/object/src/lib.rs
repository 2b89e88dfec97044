//! Object files and archives for any described CPU.
