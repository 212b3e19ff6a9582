use onefold::capability;

#[capability(mcp, websocket)]
fn ping() {}

fn main() {}
