use onefold::capability;

#[capability(http = "POST /ping", status = 404)]
fn ping() {}

fn main() {}
