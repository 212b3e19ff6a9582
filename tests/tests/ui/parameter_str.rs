use onefold::capability;

#[capability(mcp)]
fn length(text: &str) -> usize {
    text.len()
}

fn main() {}
