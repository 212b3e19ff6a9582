use onefold::capability;

#[derive(serde::Deserialize)]
struct Tag(String);

#[capability(mcp)]
async fn count(tags: Vec<Tag>) -> usize {
    tags.iter().map(|tag| tag.0.len()).sum()
}

fn main() {}
