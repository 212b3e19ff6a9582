use onefold::capability;

struct Store;

#[capability(mcp)]
impl Store {}

fn main() {}
