use onefold::capability;

#[capability(mcp = "plan.transition")]
fn transition() {}

fn main() {}
