use onefold::capability;

fn examples() -> Vec<String> {
    Vec::new()
}

#[capability(mcp, cases = examples)]
fn ping() {}

fn main() {}
