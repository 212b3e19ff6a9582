use onefold::capability;

#[capability(http = "GET /reset", kind = command)]
fn reset() {}

fn main() {}
