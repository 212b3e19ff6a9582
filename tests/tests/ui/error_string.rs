use onefold::capability;

#[capability(mcp)]
fn parse(text: String) -> Result<u32, String> {
    text.parse().map_err(|_| text)
}

fn main() {}
