use onefold::capability;

#[capability(mcp, benchmark = waived)]
fn ping() {}

fn main() {}
