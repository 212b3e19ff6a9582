use onefold::capability;

#[capability(mcp = true)]
fn ping() {}

fn main() {}
