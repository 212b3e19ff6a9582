use onefold::capability;

#[capability(mcp, kind = "query")]
fn ping() {}

fn main() {}
