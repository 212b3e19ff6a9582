//! Fuzzes the MCP fast path, and the trimming of messages for rmcp.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    onefold_tests::properties::fast_path(bytes);
});
