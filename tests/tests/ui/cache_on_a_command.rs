use onefold::capability;

#[capability(mcp, cache = "30s")]
fn ping() {}

fn main() {}
