use onefold::capability;

#[capability(http = "get /ping")]
fn ping() {}

fn main() {}
