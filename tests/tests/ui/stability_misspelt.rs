use onefold::capability;

#[capability(mcp, stability = behaviourally_verified)]
fn ping() {}

fn main() {}
