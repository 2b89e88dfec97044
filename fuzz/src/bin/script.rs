#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| isacc_fuzz::run(isacc_fuzz::script, bytes));
