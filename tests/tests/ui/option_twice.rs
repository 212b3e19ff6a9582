use onefold::capability;

#[capability(http = "GET /ping", http = "POST /ping")]
fn ping() {}

fn main() {}
