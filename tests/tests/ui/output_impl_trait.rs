use onefold::capability;

#[capability(mcp)]
fn report() -> impl serde::Serialize {
    7
}

fn main() {}
