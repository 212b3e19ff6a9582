use onefold::capability;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Search<'a> {
    text: &'a str,
}

#[capability(mcp)]
fn search(input: Search<'_>) -> usize {
    input.text.len()
}

fn main() {}
