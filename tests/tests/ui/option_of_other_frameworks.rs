use onefold::capability;

#[capability(get = "/ping")]
fn ping() {}

#[capability(mcp, read_only)]
fn status() {}

fn main() {}
