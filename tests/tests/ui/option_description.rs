use onefold::capability;

#[capability(mcp, description = "Answer a ping.")]
fn ping() {}

fn main() {}
