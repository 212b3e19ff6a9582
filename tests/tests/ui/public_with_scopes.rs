use onefold::capability;

#[capability(mcp, public, scopes = ["ping:read"])]
fn ping() {}

fn main() {}
