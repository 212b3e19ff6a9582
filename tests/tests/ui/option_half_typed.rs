use onefold::capability;

#[capability(mcp, http = )]
fn greet(
    /// Whom to greet.
    name: String,
) -> String {
    name
}

fn main() {
    greet("the function is still there".into());
}
