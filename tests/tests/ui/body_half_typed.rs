use onefold::capability;

#[capability(mcp)]
fn greet(input: String) -> String {
    input.
}

fn main() {
    greet("the function is still there".into());
}
