use onefold::capability;

#[capability(mcp)]
#[capability(cli)]
fn ping() {}

fn main() {}
