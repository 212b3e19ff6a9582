use onefold::capability;

const ROUTE: &str = "GET /ping";

#[capability(http = ROUTE)]
fn ping() {}

fn main() {}
