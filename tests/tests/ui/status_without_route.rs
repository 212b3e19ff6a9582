use onefold::capability;

#[capability(mcp, status = 201)]
fn ping() {}

fn main() {}
