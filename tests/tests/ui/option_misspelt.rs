use onefold::capability;

#[capability(mpc)]
fn ping() {}

fn main() {}
