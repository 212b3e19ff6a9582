use onefold::capability;

#[capability(mcp)]
fn show(value: impl ToString) -> String {
    value.to_string()
}

fn main() {}
