use onefold::capability;

#[capability(http = "GET ping")]
fn ping() {}

fn main() {}
