//! Fuzzes route and URI templates.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    onefold_tests::properties::templates(bytes);
});
