use onefold::capability;

#[capability(mcp)]
fn search(input: Serach) -> usize {
    input.text.len()
}

fn main() {}
