use onefold::capability;

#[capability(mcp, render = |count| format!("{count}"))]
fn count() -> u32 {
    1
}

fn main() {}
