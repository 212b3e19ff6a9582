use onefold::capability;

#[capability(http = "/ping")]
fn ping() {}

fn main() {}
