use onefold::capability;

#[capability(mcp cli)]
fn ping() {}

fn main() {}
