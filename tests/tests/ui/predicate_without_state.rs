use onefold::capability;

fn always() -> bool {
    true
}

#[capability(mcp, benchmark = required_when(always))]
fn ping() {}

fn main() {}
