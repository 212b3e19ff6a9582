use onefold::capability;

fn show(count: &String) -> String {
    count.clone()
}

#[capability(mcp, render = show)]
fn count() -> u32 {
    1
}

fn main() {}
