use onefold::capability;

#[capability(mcp, inline)]
async fn ping() {}

fn main() {}
