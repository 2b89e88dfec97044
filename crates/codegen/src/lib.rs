//! A compiler back end derived from a CPU description.
