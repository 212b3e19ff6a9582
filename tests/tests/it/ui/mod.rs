//! What the compiler says to someone who uses the attribute.

mod accepted;

/// After a change to a message, `TRYBUILD=overwrite` rewrites the `.stderr` files. Read each one that changes.
#[test]
fn each_mistake_gives_its_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
