use onefold::capability;

struct Report;

#[capability(mcp)]
fn report() -> Report {
    Report
}

fn main() {}
