use onefold::capability;

#[capability(mcp, id = "plan transition")]
fn transition() {}

fn main() {}
