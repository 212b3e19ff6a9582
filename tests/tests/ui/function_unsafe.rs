use onefold::capability;

#[capability(mcp)]
unsafe fn peek() {}

fn main() {}
