use onefold::capability;

#[capability(mcp, name = "ping_server")]
fn ping() {}

fn main() {}
