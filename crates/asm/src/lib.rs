//! The assembler and disassembler of isacc.
