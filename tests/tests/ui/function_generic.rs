use onefold::capability;

#[capability(mcp)]
fn show<T: ToString>(value: T) -> String {
    value.to_string()
}

fn main() {}
