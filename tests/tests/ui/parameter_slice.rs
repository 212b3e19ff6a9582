use onefold::capability;

#[capability(mcp)]
fn count(items: &[Option<u32>]) -> usize {
    items.len()
}

fn main() {}
