use onefold::capability;

#[capability(mcp)]
fn greet(name: ) -> String {
    String::new()
}

fn main() {}
