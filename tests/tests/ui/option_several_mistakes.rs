use onefold::capability;

#[capability(mpc, http = "/ping", stability = stable, timeout = 5)]
fn ping(name: &str) -> usize {
    name.len()
}

fn main() {}
