use onefold::capability;

#[capability(mcp)]
fn add(input: u32, (a, b): (u32, u32)) -> u32 {
    input + a + b
}

fn main() {}
