//! Compiles and runs the Rust examples of the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    tutorial: "docs/tutorial.md",
    service: "docs/service.md",
    streams: "docs/streams.md",
    files: "docs/files.md",
    jobs: "docs/jobs.md",
    http: "docs/http.md",
    remote: "docs/remote.md",
    moving: "docs/moving.md",
    types: "docs/types.md",
    state: "docs/state.md",
    errors: "docs/errors.md",
    testing: "docs/testing.md",
    embedding: "docs/embedding.md",
    benchmarks: "docs/benchmarks.md",
    attribute: "docs/attribute.md",
    cli: "docs/cli.md",
    mcp: "docs/mcp.md",
    agents: "docs/agents.md",
}
