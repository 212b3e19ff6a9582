use onefold::capability;

#[capability(mcp, timeout = "5")]
fn ping() {}

fn main() {}
