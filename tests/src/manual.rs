//! Compiles and runs the Rust examples of the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    benchmarks: "docs/benchmarks.md",
    attribute: "docs/attribute.md",
    cli: "docs/cli.md",
}
