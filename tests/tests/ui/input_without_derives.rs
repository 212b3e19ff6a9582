use onefold::capability;

struct Search {
    text: String,
}

#[capability(mcp)]
fn search(input: Search) -> usize {
    input.text.len()
}

fn main() {}
