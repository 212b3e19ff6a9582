use onefold::capability;

#[capability(mcp, tags = "plan")]
fn ping() {}

fn main() {}
