use onefold::capability;

#[capability("GET /ping")]
fn ping() {}

fn main() {}
