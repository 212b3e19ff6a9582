use onefold::capability;

#[capability(mcp, cli = "none")]
fn ping() {}

fn main() {}
