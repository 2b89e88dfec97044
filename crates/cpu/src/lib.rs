//! CPU descriptions: parsing, checking, encoding, decoding and effects.
