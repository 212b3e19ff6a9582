use onefold::capability;

#[capability(mcp, crate = fold)]
fn greet(name: String) -> String {
    name
}

fn main() {}
