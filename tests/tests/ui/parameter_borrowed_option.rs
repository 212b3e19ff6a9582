use onefold::capability;

#[capability(mcp)]
fn length(text: Option<&str>) -> usize {
    text.map_or(0, str::len)
}

fn main() {}
