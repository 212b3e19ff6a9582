//! Fuzzes the decoder's scan and its slow pass.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    onefold_tests::properties::scanner(bytes);
});
