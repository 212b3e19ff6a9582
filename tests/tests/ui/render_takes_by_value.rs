use onefold::capability;

fn show(count: u32) -> String {
    count.to_string()
}

#[capability(mcp, render = show)]
fn count() -> u32 {
    1
}

fn main() {}
