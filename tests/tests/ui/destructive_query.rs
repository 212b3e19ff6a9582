use onefold::capability;

#[capability(http = "GET /ping", destructive)]
fn ping() {}

fn main() {}
